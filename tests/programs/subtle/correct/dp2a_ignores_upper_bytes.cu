// Indexes a table with a two-way dot product whose byte operand is packed into an otherwise undefined register.
// dp2a.lo reads only the lower two bytes, so the upper two may hold anything.
#include <cstdio>

__device__ int dot_of_pairs(int two_shorts, int two_bytes) {
  int dot;
  asm("{ .reg .b32 undefined, packed;\n"
      "  prmt.b32 packed, undefined, %2, 0x1054;\n"
      "  dp2a.lo.s32.s32 %0, %1, packed, 0; }"
      : "=r"(dot)
      : "r"(two_shorts), "r"(two_bytes));
  return dot;
}

__global__ void pick(int two_shorts, int two_bytes, const int* table, int* picked) {
  *picked = table[dot_of_pairs(two_shorts, two_bytes)];
}

int main() {
  int table[4] = {10, 11, 12, 13}, picked = 0, *d_table, *d_picked;
  cudaMalloc(&d_table, sizeof table);
  cudaMalloc(&d_picked, sizeof picked);
  cudaMemcpy(d_table, table, sizeof table, cudaMemcpyHostToDevice);
  pick<<<1, 1>>>(0x00010001, 0x0201, d_table, d_picked);  // 1 * 1 + 1 * 2
  cudaMemcpy(&picked, d_picked, sizeof picked, cudaMemcpyDeviceToHost);
  printf("picked %d\n", picked);
  cudaFree(d_table);
  cudaFree(d_picked);
}
