// Sums an array in one launch: each block publishes a subtotal and the last to finish adds them up.
// Mistake: no __threadfence() orders the subtotals with the counter that announces them.
#include <cstdio>
#include <vector>

constexpr int kBlocks = 16, kThreads = 64, kCount = kBlocks * kThreads;

__device__ unsigned finished = 0;

__global__ void sumAll(const int* values, int* subtotals, int* total) {
  __shared__ int blockSum;
  if (threadIdx.x == 0) blockSum = 0;
  __syncthreads();
  atomicAdd(&blockSum, values[blockIdx.x * kThreads + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x != 0) return;

  subtotals[blockIdx.x] = blockSum;  // fault: race
#ifdef FIXED
  __threadfence();
  unsigned ticket = atomicAdd(&finished, 1u);
  __threadfence();
#else
  unsigned ticket = atomicAdd(&finished, 1u);
#endif
  if (ticket == gridDim.x - 1) {
    int sum = 0;
    for (int b = 0; b < kBlocks; ++b) sum += subtotals[b];  // fault: race
    *total = sum;
  }
}

int main() {
  std::vector<int> values(kCount);
  int expected = 0, total = 0;
  for (int i = 0; i < kCount; ++i) expected += values[i] = i * 7 % 113;

  int *dValues, *dSubtotals, *dTotal;
  cudaMalloc(&dValues, kCount * sizeof(int));
  cudaMalloc(&dSubtotals, kBlocks * sizeof(int));
  cudaMalloc(&dTotal, sizeof(int));
  cudaMemcpy(dValues, values.data(), kCount * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(dSubtotals, 0, kBlocks * sizeof(int));
  sumAll<<<kBlocks, kThreads>>>(dValues, dSubtotals, dTotal);
  cudaMemcpy(&total, dTotal, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(dValues);
  cudaFree(dSubtotals);
  cudaFree(dTotal);

  std::printf("total %d, expected %d\n", total, expected);
  return total != expected;
}
