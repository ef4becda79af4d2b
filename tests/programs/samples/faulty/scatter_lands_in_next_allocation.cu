// Empties the stock of discontinued articles, then values what is left.
// Mistake: article numbers start at 1, so the last one writes just past the stock array, onto the prices.
#include <cstdio>

const int ARTICLES = 256, DROPPED = 32;

__global__ void discontinue(int* stock, const int* numbers) {
#ifdef FIXED
  stock[numbers[threadIdx.x] - 1] = 0;
#else
  stock[numbers[threadIdx.x]] = 0;  // fault: out-of-bounds
#endif
}

__global__ void appraise(const int* stock, const int* price, int* worth) {
  atomicAdd(worth, stock[threadIdx.x] * price[threadIdx.x]);
}

int main() {
  int stock[ARTICLES], price[ARTICLES], numbers[DROPPED], worth = 0;
  for (int a = 0; a < ARTICLES; a++) {
    stock[a] = a % 13 + 1;
    price[a] = 100 + a;
  }
  for (int k = 0; k < DROPPED; k++) numbers[k] = 8 * (k + 1);

  int *d_stock, *d_price, *d_numbers, *d_worth;
  cudaMalloc(&d_stock, sizeof(stock));
  cudaMalloc(&d_price, sizeof(price));
  cudaMalloc(&d_numbers, sizeof(numbers));
  cudaMalloc(&d_worth, sizeof(int));
  cudaMemcpy(d_stock, stock, sizeof(stock), cudaMemcpyHostToDevice);
  cudaMemcpy(d_price, price, sizeof(price), cudaMemcpyHostToDevice);
  cudaMemcpy(d_numbers, numbers, sizeof(numbers), cudaMemcpyHostToDevice);
  cudaMemset(d_worth, 0, sizeof(int));

  discontinue<<<1, DROPPED>>>(d_stock, d_numbers);
  appraise<<<1, ARTICLES>>>(d_stock, d_price, d_worth);
  cudaMemcpy(&worth, d_worth, sizeof(int), cudaMemcpyDeviceToHost);

  int expected = 0;
  for (int k = 0; k < DROPPED; k++) stock[numbers[k] - 1] = 0;
  for (int a = 0; a < ARTICLES; a++) expected += stock[a] * price[a];
  printf("worth %d, expected %d\n", worth, expected);

  cudaFree(d_stock);
  cudaFree(d_price);
  cudaFree(d_numbers);
  cudaFree(d_worth);
  return worth != expected;
}
