// Fills a table of triangular numbers and fetches it into a large host staging area.
// Mistake: the download helper takes an element count but is given bytes, so it copies four times the buffer.
#include <cstdio>
#include <vector>

template <typename T>
void download(T* host, const T* device, size_t count) {
  cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost);  // fault: out-of-bounds|api-misuse
}

__global__ void triangular(unsigned* table, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    table[i] = i * (i + 1) / 2;
  }
}

int main() {
  const unsigned n = 600;
  const size_t table_size = n * sizeof(unsigned);
  std::vector<unsigned> staging(16384);

  unsigned* d_table;
  cudaMalloc(&d_table, table_size);
  triangular<<<(n + 63) / 64, 64>>>(d_table, n);
#ifdef FIXED
  download(staging.data(), d_table, n);
#else
  download(staging.data(), d_table, table_size);  // fault: out-of-bounds|api-misuse
#endif
  cudaFree(d_table);

  unsigned running = 0, wrong = 0;
  for (unsigned i = 0; i < n; i++) {
    running += i;
    wrong += staging[i] != running;
  }
  printf("last %u, wrong %u\n", staging[n - 1], wrong);
  return wrong != 0;
}
