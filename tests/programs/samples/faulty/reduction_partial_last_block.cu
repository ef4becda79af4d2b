// Sums 3000 integers with a shared-memory tree, one partial sum per block.
// Mistake: threads past the end of the input leave their shared slot unset, and the tree adds it in.
#include <iostream>
#include <numeric>
#include <vector>

const int BLOCK = 256;

__global__ void blockSums(const int* in, int* partial, int n) {
  __shared__ int slot[BLOCK];
  int t = threadIdx.x;
  int i = blockIdx.x * BLOCK + t;

  if (i < n) slot[t] = in[i];
#ifdef FIXED
  else
    slot[t] = 0;
#endif
  __syncthreads();

  for (int half = BLOCK / 2; half > 0; half /= 2) {
    if (t < half) slot[t] += slot[t + half];  // fault: uninitialized
    __syncthreads();
  }
  if (t == 0) partial[blockIdx.x] = slot[0];
}

int main() {
  const int n = 3000, blocks = (n + BLOCK - 1) / BLOCK;
  std::vector<int> values(n), partial(blocks);
  std::iota(values.begin(), values.end(), 1);

  int *d_values, *d_partial;
  cudaMalloc(&d_values, n * sizeof(int));
  cudaMalloc(&d_partial, blocks * sizeof(int));
  cudaMemcpy(d_values, values.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  blockSums<<<blocks, BLOCK>>>(d_values, d_partial, n);
  cudaMemcpy(partial.data(), d_partial, blocks * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(d_values);
  cudaFree(d_partial);

  long long gpu = std::accumulate(partial.begin(), partial.end(), 0LL);
  long long cpu = std::accumulate(values.begin(), values.end(), 0LL);
  std::cout << "gpu " << gpu << " cpu " << cpu << std::endl;
  return gpu != cpu;
}
