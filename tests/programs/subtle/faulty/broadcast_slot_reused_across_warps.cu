// Broadcasts two values to a block of four warps, one after the other, through the same shared word.
// Mistake: no barrier keeps the second value out until all warps have read the first. A warp's own barrier is too weak.
// never: __syncwarp
#include <cstdio>

constexpr int kThreads = 128;

__device__ int broadcast(int value) {
  __shared__ int slot;
  if (threadIdx.x == 0) slot = value;  // fault: race
  __syncthreads();
  const int received = slot;  // fault: race
#ifdef FIXED
  __syncthreads();
#endif
  return received;
}

__global__ void combine_digits(int tens, int units, int* numbers) {
  const int first = broadcast(tens);
  const int second = broadcast(units);
  numbers[threadIdx.x] = 10 * first + second;
}

int main() {
  int numbers[kThreads], *d_numbers;
  cudaMalloc(&d_numbers, sizeof numbers);
  combine_digits<<<1, kThreads>>>(1, 2, d_numbers);
  cudaMemcpy(numbers, d_numbers, sizeof numbers, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int number : numbers) wrong += number != 12;
  printf("wrong %d\n", wrong);
  cudaFree(d_numbers);
  return wrong != 0;
}
