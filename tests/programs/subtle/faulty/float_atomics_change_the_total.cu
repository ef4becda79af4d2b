// Sums 8192 floats for a program that promises the same bits on every run.
// Mistake: the blocks add their parts with a float atomic, so the rounding depends on which comes first.
#include <cstdio>

constexpr int BLOCKS = 8, EACH = 1024;

__global__ void partial_sums(const float* values, float* parts, float* total) {
  float sum = 0.f;
  for (int i = threadIdx.x; i < EACH; i += 32) sum += values[blockIdx.x * EACH + i];
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
#ifdef FIXED
  if (threadIdx.x == 0) parts[blockIdx.x] = sum;
#else
  if (threadIdx.x == 0) atomicAdd(total, sum);  // fault: nondeterministic
#endif
}

__global__ void add_in_order(const float* parts, float* total) {
  for (int b = 0; b < BLOCKS; ++b) *total += parts[b];
}

int main() {
  static float values[BLOCKS * EACH];
  for (int i = 0; i < BLOCKS * EACH; ++i) values[i] = 1.f / (1 + i % 3001);
  float *d_values, *d_parts, *d_total, total;
  cudaMalloc(&d_values, sizeof values);
  cudaMalloc(&d_parts, BLOCKS * sizeof(float));
  cudaMalloc(&d_total, sizeof total);
  cudaMemcpy(d_values, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemset(d_total, 0, sizeof total);
  partial_sums<<<BLOCKS, 32>>>(d_values, d_parts, d_total);
#ifdef FIXED
  add_in_order<<<1, 1>>>(d_parts, d_total);
#endif
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  printf("total %.9g\n", total);
  cudaFree(d_values);
  cudaFree(d_parts);
  cudaFree(d_total);
}
