// Rotates an array of 8192 doubles in place by staging all of it in dynamic shared memory.
// Mistake: 64 KB is requested without raising the kernel's 48 KB limit, and the launch error is never checked.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <vector>

__global__ void rotate_left(double* data, int n, int shift) {
  extern __shared__ double stage[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) stage[i] = data[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = stage[(i + shift) % n];
}

int main() {
  const int n = 8192, shift = 1000;
  const size_t bytes = n * sizeof(double);
  std::vector<double> expected(n), rotated(n);
  std::iota(expected.begin(), expected.end(), 0.0);

  double* data = nullptr;
  cudaMalloc(&data, bytes);
  cudaMemcpy(data, expected.data(), bytes, cudaMemcpyHostToDevice);
#ifdef FIXED
  cudaFuncSetAttribute(rotate_left, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
#endif
  rotate_left<<<1, 256, bytes>>>(data, n, shift);  // fault: invalid-launch
  cudaMemcpy(rotated.data(), data, bytes, cudaMemcpyDeviceToHost);
  cudaFree(data);

  std::rotate(expected.begin(), expected.begin() + shift, expected.end());
  const bool ok = rotated == expected;
  std::cout << "first " << int(rotated.front()) << ", last " << int(rotated.back()) << (ok ? ": ok\n" : ": WRONG\n");
  return ok ? 0 : 1;
}
