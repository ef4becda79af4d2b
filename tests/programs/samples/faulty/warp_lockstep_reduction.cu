// Dot product of two integer vectors, finishing each block's sum inside one warp.
// Mistake: the last steps rely on volatile and on the warp running in lockstep, with no __syncwarp().
#include <stdio.h>

#define THREADS 128
#define BLOCKS 8
#define N (THREADS * BLOCKS)

__global__ void dot(const int* x, const int* y, int* result) {
  __shared__ int cache[THREADS];
  unsigned tid = threadIdx.x, i = blockIdx.x * THREADS + tid;
  cache[tid] = x[i] * y[i];
  __syncthreads();

  for (unsigned gap = THREADS / 2; gap > 32; gap >>= 1) {
    if (tid < gap) cache[tid] += cache[tid + gap];
    __syncthreads();
  }
  if (tid < 32) {
    volatile int* v = cache;
    for (unsigned gap = 32; gap > 0; gap >>= 1) {
#ifdef FIXED
      if (tid < gap) v[tid] += v[tid + gap];
      __syncwarp();
#else
      v[tid] += v[tid + gap];  // fault: race
#endif
    }
    if (tid == 0) atomicAdd(result, v[0]);
  }
}

int main(void) {
  int x[N], y[N], expected = 0, result = 0;
  for (int i = 0; i < N; i++) {
    x[i] = i % 19;
    y[i] = i % 6 + 1;
    expected += x[i] * y[i];
  }

  int *dev_x, *dev_y, *dev_result;
  cudaMalloc((void**)&dev_x, sizeof x);
  cudaMalloc((void**)&dev_y, sizeof y);
  cudaMalloc((void**)&dev_result, sizeof result);
  cudaMemcpy(dev_x, x, sizeof x, cudaMemcpyHostToDevice);
  cudaMemcpy(dev_y, y, sizeof y, cudaMemcpyHostToDevice);
  cudaMemset(dev_result, 0, sizeof result);
  dot<<<BLOCKS, THREADS>>>(dev_x, dev_y, dev_result);
  cudaMemcpy(&result, dev_result, sizeof result, cudaMemcpyDeviceToHost);

  printf("dot %d, expected %d\n", result, expected);
  cudaFree(dev_x);
  cudaFree(dev_y);
  cudaFree(dev_result);
  return result != expected;
}
