// Keeps a rough visit count in the first word of a workspace, then reuses the workspace for a table of indices.
// Mistake: the table is filled by one block, so all but its first 32 elements are downloaded unwritten.
#include <cstdio>

constexpr int kCount = 4096, kThreads = 32;

__global__ void count_roughly(int* visits) {
  visits[0]++;  // warpwise: ignore race (a lost visit does no harm)
}

__global__ void write_indices(int* table, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) table[i] = i;
}

int main() {
  static int table[kCount];
  int* workspace;
  cudaMalloc(&workspace, sizeof table);
  cudaMemset(workspace, 0, sizeof(int));
  count_roughly<<<2, kThreads>>>(workspace);
  cudaDeviceSynchronize();
#ifdef FIXED
  write_indices<<<kCount / kThreads, kThreads>>>(workspace, kCount);
#else
  write_indices<<<1, kThreads>>>(workspace, kCount);  // fault: unwritten-output
#endif
  cudaMemcpy(table, workspace, sizeof table, cudaMemcpyDeviceToHost);  // fault: unwritten-output
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += table[i] != i;
  printf("wrong %d\n", wrong);
  cudaFree(workspace);
  return wrong != 0;
}
