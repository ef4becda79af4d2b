// What the preloaded library and the core know of each other. Each finds the other's symbols by name, because most
// processes that get the preloaded library never load the core.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The preloaded library has a variable of this type, warpwise_system_call_hook. Once it is set, it is called before a
// system call reads or writes the program's memory.
typedef void (*WarpwiseSystemCallHook)(const void* bytes, size_t size, bool writes);

// These two are the preloaded library's. If the program has libc's own allocator, then from now on malloc fills blocks
// of up to `most_bytes` with the word, and free tells the hook first. Neither happens on a thread that does our own
// work.
typedef void (*WarpwiseFreeHook)(const void* bytes, size_t size);
void warpwise_watch_allocator(uint32_t word, size_t most_bytes, WarpwiseFreeHook hook);
void warpwise_mark_own_work(bool own);

// A compiler in this process has made this cubin from this PTX.
void warpwise_note_cubin(const char* cubin, const char* ptx);
// Ends the run with status 125.
void warpwise_refuse(const char* message, const char* help);

#ifdef __cplusplus
}
#endif
