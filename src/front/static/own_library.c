#include "front/static/own_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void* own_library(const char* name) {
  enum { kCannotRun = 125 };
  Dl_info self;
  dladdr((void*)own_library, &self);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(self.dli_fname, '/') - self.dli_fname), self.dli_fname, name);
  void* library = dlopen(path, RTLD_NOW);
  if (library != NULL) return library;
  fprintf(stderr, "error: warpwise cannot load its CUDA runtime: %s\n", dlerror());
  _exit(kCannotRun);
}

// The library may have been loaded for one other alone, where RTLD_NEXT would not look.
void* original_function(const char* name, const char* const* files) {
  void* function = dlsym(RTLD_NEXT, name);
  for (; function == NULL && *files != NULL; ++files) {
    void* library = dlopen(*files, RTLD_NOW | RTLD_NOLOAD);
    if (library != NULL) function = dlsym(library, name);
  }
  return function;
}
