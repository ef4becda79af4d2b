// Uploads prices from a vector and doubles them on a non-blocking stream.
// Mistake: cudaMemcpy from pageable memory may return before the data lands, and that stream does not wait for it.
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int kCount = 1 << 18;

__global__ void double_all(const int* prices, int* doubled) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  doubled[i] = 2 * prices[i];  // fault: missing-sync
}

int main() {
  const size_t bytes = kCount * sizeof(int);
  std::vector<int> prices(kCount, 3), doubled(kCount);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  int *d_prices, *d_doubled;
  cudaMalloc(&d_prices, bytes);
  cudaMalloc(&d_doubled, bytes);
#ifdef FIXED
  cudaMemcpyAsync(d_prices, prices.data(), bytes, cudaMemcpyHostToDevice, stream);
#else
  cudaMemcpy(d_prices, prices.data(), bytes, cudaMemcpyHostToDevice);  // fault: missing-sync
#endif
  double_all<<<kCount / 256, 256, 0, stream>>>(d_prices, d_doubled);  // fault: missing-sync
  cudaMemcpyAsync(doubled.data(), d_doubled, bytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  const int total = std::accumulate(doubled.begin(), doubled.end(), 0);
  printf("total %d\n", total);
  cudaFree(d_prices);
  cudaFree(d_doubled);
  cudaStreamDestroy(stream);
  return total != 6 * kCount;
}
