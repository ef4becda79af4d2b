// Doubles the first 32 bytes of each of 17 rows that lie 2^28 bytes apart.
// Mistake: the row offset is a 32-bit product, so row 16 wraps round to row 0, inside the allocation.
#include <cstdio>

__global__ void double_heads(const unsigned char* table, int stride, int* heads) {
#ifdef FIXED
  const unsigned char* row = table + (long long)blockIdx.x * stride;
#else
  const unsigned char* row = table + blockIdx.x * stride;  // fault: overflow|out-of-bounds
#endif
  heads[blockIdx.x * 32 + threadIdx.x] = 2 * row[threadIdx.x];  // fault: overflow|out-of-bounds
}

int main() {
  const int rows = 17, stride = 1 << 28;
  unsigned char* table;
  int *d_heads, heads[rows * 32];
  if (cudaMalloc(&table, (size_t)rows * stride) != cudaSuccess) return 2;
  cudaMalloc(&d_heads, sizeof heads);
  for (int r = 0; r < rows; ++r) cudaMemset(table + (size_t)r * stride, r + 1, 32);
  double_heads<<<rows, 32>>>(table, stride, d_heads);
  cudaMemcpy(heads, d_heads, sizeof heads, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < rows * 32; ++i) wrong += heads[i] != 2 * (i / 32 + 1);
  printf("last row %d, wrong %d\n", heads[rows * 32 - 1], wrong);
  cudaFree(table);
  cudaFree(d_heads);
  return wrong != 0;
}
