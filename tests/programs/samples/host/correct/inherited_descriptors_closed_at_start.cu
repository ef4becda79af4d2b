// Closes all inherited descriptors before its first CUDA call, as a daemon does, and opens journals of its own.
// After a launch, each journal must hold just what the program wrote to it.
#include <unistd.h>
#include <cstdio>
#include <cstring>

constexpr int kJournals = 16, kCount = 32;

__global__ void write_indices(int* values) { values[threadIdx.x] = threadIdx.x; }

int main() {
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
  FILE* journals[kJournals];
  for (FILE*& journal : journals)
    if (!(journal = tmpfile())) return 2;

  int values[kCount], *d_values;
  cudaMalloc(&d_values, sizeof values);
  write_indices<<<1, kCount>>>(d_values);
  cudaMemcpy(values, d_values, sizeof values, cudaMemcpyDeviceToHost);
  cudaFree(d_values);

  int intact = 0;
  for (FILE* journal : journals) {
    char text[64] = {};
    fputs("done\n", journal);
    rewind(journal);
    intact += fread(text, 1, sizeof text - 1, journal) == 5 && strcmp(text, "done\n") == 0;
    fclose(journal);
  }
  printf("last %d, journals intact %d\n", values[kCount - 1], intact);
  return intact != kJournals;
}
