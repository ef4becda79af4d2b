// Prints which of its versions runs.
#include <cstdio>

__global__ void say() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  printf("%da\n", __CUDA_ARCH__);
#elif defined(__CUDA_ARCH__)
  printf("%d\n", __CUDA_ARCH__);
#endif
}

int main() {
  say<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
