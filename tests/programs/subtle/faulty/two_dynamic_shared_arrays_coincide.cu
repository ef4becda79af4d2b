// Stages prices and discounts in dynamic shared memory, and writes the net prices in reverse order.
// Mistake: both extern arrays begin at the same address, so the discounts replace the prices.
#include <cstdio>

__global__ void net_reversed(const int* prices, const int* discounts, int* net) {
  extern __shared__ int price[];
#ifdef FIXED
  int* discount = price + blockDim.x;
#else
  extern __shared__ int discount[];
#endif
  const int t = threadIdx.x, mirror = blockDim.x - 1 - t;
  price[t] = prices[t];        // fault: aliasing|out-of-bounds
  discount[t] = discounts[t];  // fault: aliasing|out-of-bounds
  __syncthreads();
  net[t] = price[mirror] - discount[mirror];
}

int main() {
  const int n = 64;
  int prices[n], discounts[n], net[n], *d_prices, *d_discounts, *d_net;
  for (int i = 0; i < n; ++i) prices[i] = 100 + i, discounts[i] = i % 5;
  cudaMalloc(&d_prices, sizeof prices);
  cudaMalloc(&d_discounts, sizeof discounts);
  cudaMalloc(&d_net, sizeof net);
  cudaMemcpy(d_prices, prices, sizeof prices, cudaMemcpyHostToDevice);
  cudaMemcpy(d_discounts, discounts, sizeof discounts, cudaMemcpyHostToDevice);
  net_reversed<<<1, n, 2 * n * sizeof(int)>>>(d_prices, d_discounts, d_net);
  cudaMemcpy(net, d_net, sizeof net, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += net[n - 1 - i] != prices[i] - discounts[i];
  printf("first %d, wrong %d\n", net[0], wrong);
  cudaFree(d_prices);
  cudaFree(d_discounts);
  cudaFree(d_net);
  return wrong != 0;
}
