// Shares sweets among groups and reports what is left over in each.
// Mistake: one group is empty; a GPU does not trap on an integer division by zero, and returns rubbish.
#include <cstdio>

__global__ void left_over(const int* sweets, const int* members, int* rest) {
  const int g = threadIdx.x;
#ifdef FIXED
  rest[g] = members[g] ? sweets[g] % members[g] : 0;
#else
  rest[g] = sweets[g] % members[g];  // fault: division-by-zero
#endif
}

int main() {
  int sweets[32], members[32], rest[32], *d_sweets, *d_members, *d_rest;
  for (int g = 0; g < 32; ++g) sweets[g] = 50 + g, members[g] = g == 9 ? 0 : 2 + g % 5;
  cudaMalloc(&d_sweets, sizeof sweets);
  cudaMalloc(&d_members, sizeof members);
  cudaMalloc(&d_rest, sizeof rest);
  cudaMemcpy(d_sweets, sweets, sizeof sweets, cudaMemcpyHostToDevice);
  cudaMemcpy(d_members, members, sizeof members, cudaMemcpyHostToDevice);
  left_over<<<1, 32>>>(d_sweets, d_members, d_rest);
  cudaMemcpy(rest, d_rest, sizeof rest, cudaMemcpyDeviceToHost);
  printf("group 8: %d, group 9: %d\n", rest[8], rest[9]);
  cudaFree(d_sweets);
  cudaFree(d_members);
  cudaFree(d_rest);
  return rest[9] != 0;
}
