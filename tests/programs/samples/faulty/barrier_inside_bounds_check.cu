// Delta-encodes 928 readings block by block into an output padded with zeros to whole blocks.
// Mistake: __syncthreads() sits inside the bounds check, so part of the last block goes round it.
#include <cstdio>
#include <vector>

#define BLOCK 256

__global__ void delta_encode(const int* readings, int n, int* deltas) {
  __shared__ int window[BLOCK];
  int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
  int delta = 0;

  if (i < n) {
    window[t] = readings[i];
#ifdef FIXED
  }
  __syncthreads();
  if (i < n) {
#else
    __syncthreads();  // fault: barrier-divergence
#endif
    delta = t == 0 ? window[0] : window[t] - window[t - 1];
  }
  deltas[i] = delta;
}

int main() {
  const int n = 928, blocks = (n + BLOCK - 1) / BLOCK, padded = blocks * BLOCK;
  std::vector<int> readings(n), deltas(padded);
  for (int i = 0; i < n; i++) readings[i] = 3 * i + i % 5;

  int *d_readings, *d_deltas;
  cudaMalloc(&d_readings, n * sizeof(int));
  cudaMalloc(&d_deltas, padded * sizeof(int));
  cudaMemcpy(d_readings, readings.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  delta_encode<<<blocks, BLOCK>>>(d_readings, n, d_deltas);
  cudaMemcpy(deltas.data(), d_deltas, padded * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(d_readings);
  cudaFree(d_deltas);

  int sum = 0, wrong = 0;
  for (int i = 0; i < padded; i++) {
    int want = i >= n ? 0 : readings[i] - (i % BLOCK ? readings[i - 1] : 0);
    wrong += deltas[i] != want;
    sum += deltas[i];
  }
  printf("sum %d, wrong %d\n", sum, wrong);
  return wrong != 0;
}
