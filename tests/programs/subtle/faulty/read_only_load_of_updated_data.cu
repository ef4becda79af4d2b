// Each thread raises its own level and measures how much the level of a thread in the other warp has changed.
// Mistake: the levels are read with __ldg, which is only for data that the launch does not write.
#include <cstdio>

constexpr int kCount = 64;

__device__ int load(const int* address) {
#ifdef FIXED
  return *address;
#else
  return __ldg(address);  // fault: aliasing
#endif
}

__global__ void raise_and_measure(int* levels, const int* partners, int* change) {
  const int t = threadIdx.x;
  const int before = load(&levels[(t + 32) % kCount]);  // fault: aliasing
  __syncthreads();
  levels[t] = t + 1;  // fault: aliasing
  __syncthreads();
  change[t] = load(&levels[partners[t]]) - before;  // fault: aliasing
}

int main() {
  int partners[kCount], change[kCount], *d_levels, *d_partners, *d_change;
  for (int t = 0; t < kCount; ++t) partners[t] = (t + 32) % kCount;
  cudaMalloc(&d_levels, sizeof change);
  cudaMalloc(&d_partners, sizeof partners);
  cudaMalloc(&d_change, sizeof change);
  cudaMemset(d_levels, 0, sizeof change);
  cudaMemcpy(d_partners, partners, sizeof partners, cudaMemcpyHostToDevice);
  raise_and_measure<<<1, kCount>>>(d_levels, d_partners, d_change);
  cudaMemcpy(change, d_change, sizeof change, cudaMemcpyDeviceToHost);
  int total = 0;
  for (int c : change) total += c;
  printf("total change %d\n", total);
  cudaFree(d_levels);
  cudaFree(d_partners);
  cudaFree(d_change);
  return total != 2080;
}
