// Adds the numbers up to 100 by a recursion that keeps a few notes in each frame.
// Mistake: 100 frames need more than the default stack of a thread, and the limit is never raised.
#include <cstdio>

__device__ __noinline__ int sum_down(int n, const volatile int* callers_notes) {  // fault: out-of-bounds
  volatile int notes[16];
  notes[n & 15] = callers_notes[0];  // fault: out-of-bounds
  notes[0] = n;                      // fault: out-of-bounds
  if (n == 0) return 0;
  const int below = sum_down(n - 1, notes);  // fault: out-of-bounds
  return below + notes[0];
}

__global__ void sum_up_to(int n, int* sum) {
  *sum = sum_down(n, sum);  // fault: out-of-bounds
}

int main() {
#ifdef FIXED
  cudaDeviceSetLimit(cudaLimitStackSize, 16 * 1024);
#endif
  int sum = 0, *d_sum;
  cudaMalloc(&d_sum, sizeof sum);
  cudaMemset(d_sum, 0, sizeof sum);
  sum_up_to<<<1, 1>>>(100, d_sum);  // fault: out-of-bounds
  const cudaError_t status = cudaMemcpy(&sum, d_sum, sizeof sum, cudaMemcpyDeviceToHost);
  printf("%s, sum %d\n", cudaGetErrorName(status), sum);
  cudaFree(d_sum);
  return sum != 5050;
}
