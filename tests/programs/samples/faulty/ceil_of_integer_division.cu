// Converts 1000 temperatures from Celsius to tenths of a degree Fahrenheit.
// Mistake: ceil() is applied after an integer division, so the last partial block is never launched.
#include <cmath>
#include <cstdio>

__global__ void toFahrenheit(const int* celsius, int* tenths, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) tenths[i] = celsius[i] * 18 + 320;
}

int main() {
  const int n = 1000, threads = 256;
  int celsius[n], tenths[n];
  for (int i = 0; i < n; i++) celsius[i] = i % 90 - 30;

  int *d_celsius, *d_tenths;
  cudaMalloc(&d_celsius, sizeof(celsius));
  cudaMalloc(&d_tenths, sizeof(tenths));
  cudaMemcpy(d_celsius, celsius, sizeof(celsius), cudaMemcpyHostToDevice);

#ifdef FIXED
  int blocks = (int)ceil((double)n / threads);
#else
  int blocks = (int)ceil(n / threads);
#endif
  toFahrenheit<<<blocks, threads>>>(d_celsius, d_tenths, n);
  cudaMemcpy(tenths, d_tenths, sizeof(tenths), cudaMemcpyDeviceToHost);  // fault: unwritten-output

  int wrong = 0;
  long long sum = 0;
  for (int i = 0; i < n; i++) {
    wrong += tenths[i] != celsius[i] * 18 + 320;
    sum += tenths[i];
  }
  printf("sum %lld, wrong %d\n", sum, wrong);
  cudaFree(d_celsius);
  cudaFree(d_tenths);
  return wrong != 0;
}
