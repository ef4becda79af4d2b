// Lets a program make and destroy the handles of cuSPARSE, cuSOLVER, cuDNN and NCCL, which many do long before they
// compute anything with them, or without ever doing so. NVIDIA's library stays in the program and keeps the
// descriptors. With the first handle, each of its functions that would need a GPU becomes a refusal by name.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "front/common/hooks.h"
#include "front/static/own_library.h"
#include "front/static/redirect.h"

#define EXPORT __attribute__((visibility("default")))
#define LIST(...) ((const char* const[]){__VA_ARGS__, NULL})

static const char* const kPrefixes[] = {"cusparse", "cusolver", "cudnn", "nccl"};
static const char* const kTitles[] = {"cuSPARSE", "cuSOLVER", "cuDNN", "NCCL"};

static const char* title_for(const char* name) {
  for (size_t i = 0; i < sizeof kPrefixes / sizeof *kPrefixes; ++i) {
    const size_t length = strlen(kPrefixes[i]);
    if (strncmp(name, kPrefixes[i], length) == 0 && name[length] >= 'A' && name[length] <= 'Z') return kTitles[i];
  }
  return NULL;
}

static int succeed(void) { return 0; }

static void refuse_computation(const char* name) {
  char message[256];
  snprintf(message, sizeof message, "the program calls %s (%s), a closed library that needs a real GPU",
           title_for(name), name);
  ((__typeof__(warpwise_refuse)*)dlsym(own_library("libwarpwise_core.so"), "warpwise_refuse"))(
      message,
      "warpwise runs cuBLAS, cuRAND, cuFFT and the program's own kernels; `warpwise time` can time this on a GPU");
}

static bool has_any(const char* name, const char* const* parts, bool at_end) {
  for (; *parts != NULL; ++parts) {
    const char* found = strstr(name, *parts);
    if (found != NULL && (!at_end || strcmp(found, *parts) == 0)) return true;
  }
  return false;
}

static const void* replacement_for(const char* name) {
  if (title_for(name) == NULL) return NULL;
  if (has_any(name,
              LIST("sparseDestroy", "solverDnDestroy", "solverSpDestroy", "dnnDestroy", "CommDestroy", "CommFinalize",
                   "CommAbort", "GroupStart", "GroupEnd", "SetStream", "SetPointerMode"),
              true))
    return (const void*)succeed;
  const bool on_host =
      has_any(name, LIST("Create", "Destroy", "Descr", "Error", "Version", "Property", "etMat"), false);
  return on_host ? NULL : (const void*)refuse_computation;
}

// Returns a handle, which nothing ever follows.
static void* open_library(const char* function, const char* const* files) {
  Dl_info place;
  struct link_map* loaded = NULL;
  if (dladdr1(original_function(function, files), &place, (void**)&loaded, RTLD_DL_LINKMAP) != 0)
    redirect_functions(loaded, replacement_for);
  return loaded;
}

#define HANDLE_OF(function, ...) \
  static void* handle = NULL;    \
  if (handle == NULL) handle = open_library(function, LIST(__VA_ARGS__))

#define CREATE(name, ...)          \
  EXPORT int name(void** result) { \
    HANDLE_OF(#name, __VA_ARGS__); \
    *result = handle;              \
    return 0;                      \
  }

CREATE(cusparseCreate, "libcusparse.so.12")
CREATE(cusolverDnCreate, "libcusolver.so.12", "libcusolver.so.11")
CREATE(cusolverSpCreate, "libcusolver.so.12", "libcusolver.so.11")
CREATE(cudnnCreate, "libcudnn.so.9", "libcudnn.so.8")
CREATE(ncclCommInitRank, "libnccl.so.2")
CREATE(ncclCommInitRankConfig, "libnccl.so.2")

EXPORT int ncclCommInitAll(void** results, int count) {
  for (int i = 0; i < count; ++i) ncclCommInitRank(&results[i]);
  return 0;
}

EXPORT int ncclGetUniqueId(char (*id)[128]) {
  memset(*id, 0, sizeof *id);
  return 0;
}
