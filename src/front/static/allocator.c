// Stands in front of malloc and free, and passes each call on to whichever allocator the program would have had.
#include <dlfcn.h>
#include <malloc.h>
#include <wchar.h>

#include "front/common/hooks.h"

static __typeof__(malloc)* next_malloc;
static __typeof__(free)* next_free;
static uint32_t fill_word;
static size_t most_filled_bytes;
static WarpwiseFreeHook free_hook;
// Any other model of thread-local storage may call malloc.
static __thread __attribute__((tls_model("initial-exec"))) bool in_own_work;

// Both at once, since dlsym frees its last error, which malloc made.
static void find_next(void) {
  next_free = dlsym(RTLD_NEXT, "free");
  next_malloc = dlsym(RTLD_NEXT, "malloc");
}

__attribute__((visibility("default"))) void warpwise_watch_allocator(uint32_t word, size_t most_bytes,
                                                                     WarpwiseFreeHook hook) {
  if (next_malloc == NULL) find_next();
  Dl_info allocator, libc;
  if (!dladdr(next_malloc, &allocator) || !dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc) ||
      allocator.dli_fbase != libc.dli_fbase)
    return;
  fill_word = word;
  most_filled_bytes = most_bytes;
  free_hook = hook;
}

__attribute__((visibility("default"))) void warpwise_mark_own_work(bool own) { in_own_work = own; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
__attribute__((visibility("default"))) void* malloc(size_t size) {
  if (next_malloc == NULL) find_next();
  if (size > most_filled_bytes || in_own_work) return next_malloc(size);
  wchar_t* words = next_malloc(size);
  return words != NULL ? wmemset(words, (wchar_t)fill_word, size / sizeof *words) : NULL;
}

__attribute__((visibility("default"))) void free(void* bytes) {
  if (bytes == NULL) return;
  if (next_free == NULL) find_next();
  if (free_hook != NULL && !in_own_work) {
    in_own_work = true;
    free_hook(bytes, malloc_usable_size(bytes));
    in_own_work = false;
  }
  next_free(bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
