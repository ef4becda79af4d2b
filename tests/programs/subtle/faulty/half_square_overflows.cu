// Takes the root mean square of 64 half-precision samples of size 300.
// Mistake: each sample is squared as a half, and 90000 is more than a half can hold.
#include <cuda_fp16.h>
#include <cstdio>

constexpr int kCount = 64;

__global__ void root_mean_square(const __half* samples, int n, float* result) {
  float squares = 0.f;
  for (int i = 0; i < n; ++i) {
#ifdef FIXED
    squares += float(samples[i]) * float(samples[i]);
#else
    squares += float(samples[i] * samples[i]);  // fault: overflow
#endif
  }
  *result = sqrtf(squares / n);
}

int main() {
  __half samples[kCount], *d_samples;
  for (int i = 0; i < kCount; ++i) samples[i] = i % 2 ? 300.f : -300.f;
  float result, *d_result;
  cudaMalloc(&d_samples, sizeof samples);
  cudaMalloc(&d_result, sizeof result);
  cudaMemcpy(d_samples, samples, sizeof samples, cudaMemcpyHostToDevice);
  root_mean_square<<<1, 1>>>(d_samples, kCount, d_result);
  cudaMemcpy(&result, d_result, sizeof result, cudaMemcpyDeviceToHost);
  printf("root mean square %.1f\n", result);
  cudaFree(d_samples);
  cudaFree(d_result);
  return result != 300.f;
}
