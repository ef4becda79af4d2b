// Adds a batch of 200000 unit-weight detector hits to the total carried over from earlier batches.
// Mistake: the total is a float, which stops growing at 16777216 because adding 1 no longer changes it.
#include <cstdio>
#include <vector>

#ifdef FIXED
typedef double total_t;
#else
typedef float total_t;
#endif

__global__ void tally(const float* weights, int n, total_t* total) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    atomicAdd(total, (total_t)weights[i]);  // fault: precision-loss
}

int main() {
  const int n = 200000;
  const long long carried = 16750000;
  std::vector<float> weights(n, 1.0f);
  total_t total = carried;

  float* d_weights;
  total_t* d_total;
  cudaMalloc(&d_weights, n * sizeof(float));
  cudaMalloc(&d_total, sizeof(total));
  cudaMemcpy(d_weights, weights.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(d_total, &total, sizeof(total), cudaMemcpyHostToDevice);
  tally<<<8, 128>>>(d_weights, n, d_total);
  cudaMemcpy(&total, d_total, sizeof(total), cudaMemcpyDeviceToHost);
  cudaFree(d_weights);
  cudaFree(d_total);

  long long expected = carried;
  for (float w : weights) expected += (long long)w;
  printf("total %lld, expected %lld\n", (long long)total, expected);
  return (long long)total != expected;
}
