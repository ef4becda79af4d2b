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
