// A program of plain C that reaches CUDA only through libraries that it loads: LIBRARY FUNCTION ARGUMENT.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char** words) {
  for (int turn = 0; count == 4 && turn < 2; ++turn) {
    void* library = dlopen(words[1], RTLD_NOW);
    if (library == NULL) return puts(dlerror());
    int (*function)(int) = (int (*)(int))dlsym(library, words[2]);
    printf("%d\n", function((int)strtol(words[3], NULL, 10)));
    dlclose(library);
  }
  return 0;
}
