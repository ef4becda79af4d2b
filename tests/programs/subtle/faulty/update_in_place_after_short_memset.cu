// Clears an array and adds each element's index to it in place. The array stays on the device.
// Mistake: the memset is given the number of elements, not of bytes, so three quarters of the array stay unset.
#include <cstdio>

constexpr int kCount = 1024, kThreads = 128;

__global__ void add_index(int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] += i;  // fault: uninitialized
}

int main() {
  int* values;
  cudaMalloc(&values, kCount * sizeof(int));
#ifdef FIXED
  cudaMemset(values, 0, kCount * sizeof(int));
#else
  cudaMemset(values, 0, kCount);  // fault: uninitialized
#endif
  add_index<<<kCount / kThreads, kThreads>>>(values, kCount);
  const cudaError_t status = cudaDeviceSynchronize();
  printf("%s\n", cudaGetErrorName(status));
  cudaFree(values);
  return status != cudaSuccess;
}
