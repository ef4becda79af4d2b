// Finds the largest absolute difference between two vectors.
// Mistake: the host reads the answer straight through the cudaMalloc pointer.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

__global__ void maxResidual(const int* a, const int* b, int n, int* worst) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicMax(worst, abs(a[i] - b[i]));
}

int main() {
  const int n = 1500;
  int a[n], b[n], expected = 0;
  for (int i = 0; i < n; i++) {
    a[i] = i * 17 % 401;
    b[i] = i * 29 % 389;
    expected = std::max(expected, std::abs(a[i] - b[i]));
  }

  int *d_a, *d_b, *d_worst;
  cudaMalloc(&d_a, sizeof(a));
  cudaMalloc(&d_b, sizeof(b));
  cudaMalloc(&d_worst, sizeof(int));
  cudaMemcpy(d_a, a, sizeof(a), cudaMemcpyHostToDevice);
  cudaMemcpy(d_b, b, sizeof(b), cudaMemcpyHostToDevice);
  cudaMemset(d_worst, 0, sizeof(int));
  maxResidual<<<4, 128>>>(d_a, d_b, n, d_worst);
  cudaDeviceSynchronize();

  int worst;
#ifdef FIXED
  cudaMemcpy(&worst, d_worst, sizeof(int), cudaMemcpyDeviceToHost);
#else
  worst = *d_worst;  // fault: device-pointer
#endif
  printf("largest residual %d, expected %d\n", worst, expected);

  cudaFree(d_a);
  cudaFree(d_b);
  cudaFree(d_worst);
  return worst != expected;
}
