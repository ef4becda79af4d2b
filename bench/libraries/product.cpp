// The CPU time of a 4096^3 cublasSgemm under `warpwise run`, against OpenBLAS alone in the same process.
// Usage: warpwise run bench/libraries/product.cpp -lcublas -lopenblas
#include <cblas.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <ctime>
#include <vector>

template <class Work>
double cpu_seconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

int main() {
  constexpr int kSide = 4096, kCount = kSide * kSide;
  constexpr size_t kBytes = kCount * sizeof(float);
  std::vector<float> a(kCount), native(kCount), ours(kCount);
  for (int i = 0; i < kCount; ++i) a[i] = static_cast<float>(i % 13 - 6);  // Every sum is exact.
  float *device_a, *device_c;
  cudaMalloc(reinterpret_cast<void**>(&device_a), kBytes);
  cudaMalloc(reinterpret_cast<void**>(&device_c), kBytes);
  cudaMemcpy(device_a, a.data(), kBytes, cudaMemcpyHostToDevice);
  cublasHandle_t handle;
  cublasCreate(&handle);

  const float one = 1, zero = 0;
  const double peer = cpu_seconds([&] {
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, a.data(), kSide, a.data(), kSide, 0,
                native.data(), kSide);
  });
  const double own = cpu_seconds([&] {
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, device_a, kSide, device_a, kSide, &zero,
                device_c, kSide);
    cudaDeviceSynchronize();
  });
  cudaMemcpy(ours.data(), device_c, kBytes, cudaMemcpyDeviceToHost);
  printf("cublasSgemm %.2f s, OpenBLAS %.2f s: %.2f times, with %s results\n", own, peer, own / peer,
         ours == native ? "equal" : "different");
  cudaFree(device_a);
  cudaFree(device_c);
  return ours != native || own > 2 * peer;
}
