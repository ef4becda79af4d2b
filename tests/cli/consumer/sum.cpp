#include <cuda_runtime.h>

#include <cstdio>
#include <warpwise/warpwise.hpp>

int main() {
  float* x = nullptr;
  if (cudaMallocManaged(&x, 4 * sizeof(float)) != cudaSuccess) return 1;
  x[0] = 1e10F;
  x[1] = 3;
  x[2] = -1e10F;
  const warpwise::Workspace workspace;
  warpwise::sum(x, x + 3, 3, workspace);
  cudaDeviceSynchronize();
  std::printf("%g\n", x[3]);
  return cudaFree(x);
}
