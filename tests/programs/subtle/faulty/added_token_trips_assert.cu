// Looks up one row of a table for each token of a padded sentence.
// Mistake: the padding token was added after the table was sized, so the kernel's assertion fails.
#include <cassert>
#include <cstdio>

__global__ void look_up(const int* table, int rows, const int* tokens, int* out) {
  const int token = tokens[blockIdx.x];
  assert(token < rows);  // fault: assert
  out[blockIdx.x * 32 + threadIdx.x] = table[token * 32 + threadIdx.x];
}

int main() {
  const int words = 50, padding = words, tokens[6] = {4, 49, 17, 0, padding, padding};
#ifdef FIXED
  const int rows = words + 1;
#else
  const int rows = words;
#endif
  int table[rows * 32], out[6 * 32] = {}, *d_table, *d_tokens, *d_out;
  for (int i = 0; i < rows * 32; ++i) table[i] = i;
  cudaMalloc(&d_table, sizeof table);
  cudaMalloc(&d_tokens, sizeof tokens);
  cudaMalloc(&d_out, sizeof out);
  cudaMemcpy(d_table, table, sizeof table, cudaMemcpyHostToDevice);
  cudaMemcpy(d_tokens, tokens, sizeof tokens, cudaMemcpyHostToDevice);
  look_up<<<6, 32>>>(d_table, rows, d_tokens, d_out);
  const cudaError_t status = cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  printf("%s, last %d\n", cudaGetErrorName(status), out[6 * 32 - 1]);
  cudaFree(d_table);
  cudaFree(d_tokens);
  cudaFree(d_out);
  return status != cudaSuccess;
}
