// Counts the last digits of 1000 squares in managed memory.
// Mistake: the counters are never cleared, and cudaMallocManaged does not promise zeros.
#include <cstdio>

__global__ void count_digits(int* counts, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[i * i % 10], 1);  // fault: uninitialized
}

int main() {
  int* counts;
  cudaMallocManaged(&counts, 10 * sizeof(int));
#ifdef FIXED
  for (int d = 0; d < 10; ++d) counts[d] = 0;
#endif
  count_digits<<<4, 256>>>(counts, 1000);
  cudaDeviceSynchronize();
  const int ones = counts[1], fives = counts[5];
  printf("ones %d, fives %d\n", ones, fives);
  cudaFree(counts);
  return ones != 200 || fives != 100;
}
