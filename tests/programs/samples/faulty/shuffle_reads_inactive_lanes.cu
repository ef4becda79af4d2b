// Sums 256 values with warp shuffles, then combines the eight warp totals with the same routine.
// Mistake: only eight lanes join the second round, yet they still shuffle from lanes 8 and 16 above them.
#include <cstdio>

constexpr int THREADS = 256, WARPS = THREADS / 32;
constexpr unsigned ALL = 0xffffffffu;

__device__ int warpTotal(unsigned mask, int v) {
  for (int distance = 16; distance >= 1; distance >>= 1) v += __shfl_down_sync(mask, v, distance);  // fault: warp-mask
  return v;
}

__global__ void blockTotal(const int* values, int* total) {
  __shared__ int perWarp[WARPS];
  const int t = threadIdx.x;

  int v = warpTotal(ALL, values[t]);
  if (t % 32 == 0) perWarp[t / 32] = v;
  __syncthreads();

#ifdef FIXED
  const bool joins = t < 32;
#else
  const bool joins = t < WARPS;
#endif
  const unsigned mask = __ballot_sync(ALL, joins);
  if (joins) {
    v = warpTotal(mask, t < WARPS ? perWarp[t] : 0);  // fault: warp-mask
    if (t == 0) *total = v;
  }
}

int main() {
  int values[THREADS], expected = 0, total = 0;
  for (int i = 0; i < THREADS; i++) {
    values[i] = i * 31 % 57;
    expected += values[i];
  }

  int *d_values, *d_total;
  cudaMalloc(&d_values, sizeof(values));
  cudaMalloc(&d_total, sizeof(total));
  cudaMemcpy(d_values, values, sizeof(values), cudaMemcpyHostToDevice);
  blockTotal<<<1, THREADS>>>(d_values, d_total);
  cudaMemcpy(&total, d_total, sizeof(total), cudaMemcpyDeviceToHost);
  cudaFree(d_values);
  cudaFree(d_total);

  printf("total %d, expected %d\n", total, expected);
  return total != expected;
}
