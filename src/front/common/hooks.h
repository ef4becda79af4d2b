// What the preloaded library and the core know of each other. Each finds the other's symbols by name, because most
// processes that get the preloaded library never load the core.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The preloaded library has a variable of this type, warpwise_system_call_hook. Once it is set, it is called before a
// system call reads or writes the program's memory.
typedef void (*WarpwiseSystemCallHook)(const void* bytes, size_t size, bool writes);

// A compiler in this process has made this cubin from this PTX.
void warpwise_note_cubin(const char* cubin, const char* ptx);
// Ends the run with status 125.
void warpwise_refuse(const char* message, const char* help);

#ifdef __cplusplus
}
#endif
