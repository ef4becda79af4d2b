// Stands in front of NVRTC, so that its PTX has line numbers, and so that the cubins it makes can run as that PTX.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "front/common/hooks.h"
#include "front/static/own_library.h"

static void* original(const char* name) {
  return original_function(name, (const char* const[]){"libnvrtc.so.13", "libnvrtc.so.12", NULL});
}

static bool gives_lines(const char* option) {
  const char* const names[] = {"-G", "--device-debug", "-lineinfo", "--generate-line-info"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    if (option != NULL && strcmp(option, names[i]) == 0) return true;
  }
  return false;
}

__attribute__((visibility("default"))) int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  __typeof__(nvrtcCompileProgram)* compile = original("nvrtcCompileProgram");
  if (count < 0 || (count > 0 && options == NULL)) return compile(program, count, options);
  const char* extended[count + 1];
  bool has_lines = false;
  for (int i = 0; i < count; ++i) {
    extended[i] = options[i];
    has_lines |= gives_lines(options[i]);
  }
  extended[count] = "-lineinfo";
  return compile(program, has_lines ? count : count + 1, extended);
}

__attribute__((visibility("default"))) int nvrtcGetCUBIN(void* program, char* cubin) {
  typedef int GetSize(void*, size_t*);
  typedef int Get(void*, char*);
  const int status = ((Get*)original("nvrtcGetCUBIN"))(program, cubin);
  size_t cubin_size = 0, ptx_size = 0;
  ((GetSize*)original("nvrtcGetCUBINSize"))(program, &cubin_size);
  ((GetSize*)original("nvrtcGetPTXSize"))(program, &ptx_size);
  char* ptx = status == 0 && cubin_size != 0 && ptx_size != 0 ? malloc(ptx_size) : NULL;
  if (ptx != NULL && ((Get*)original("nvrtcGetPTX"))(program, ptx) == 0)
    ((__typeof__(warpwise_note_cubin)*)dlsym(own_library("libwarpwise_core.so"), "warpwise_note_cubin"))(cubin, ptx);
  free(ptx);
  return status;
}
