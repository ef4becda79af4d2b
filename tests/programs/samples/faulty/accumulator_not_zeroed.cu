// Sums each column of a table of sales figures with atomicAdd.
// Mistake: the totals come straight from cudaMalloc and are assumed to start at zero.
#include <cstdio>
#include <vector>

__global__ void columnTotals(const int* table, int* totals, int cols) {
  int value = table[blockIdx.x * cols + threadIdx.x];
  atomicAdd(&totals[threadIdx.x], value);  // fault: uninitialized
}

int main() {
  const int rows = 100, cols = 48;
  std::vector<int> table(rows * cols), expected(cols, 0), totals(cols);
  for (int i = 0; i < rows * cols; i++) {
    table[i] = (i * 13) % 97;
    expected[i % cols] += table[i];
  }

  int *dTable, *dTotals;
  cudaMalloc(&dTable, rows * cols * sizeof(int));
  cudaMalloc(&dTotals, cols * sizeof(int));
  cudaMemcpy(dTable, table.data(), rows * cols * sizeof(int), cudaMemcpyHostToDevice);
#ifdef FIXED
  cudaMemset(dTotals, 0, cols * sizeof(int));
#endif

  columnTotals<<<rows, cols>>>(dTable, dTotals, cols);
  cudaMemcpy(totals.data(), dTotals, cols * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(dTable);
  cudaFree(dTotals);

  bool ok = totals == expected;
  printf("first %d, last %d: %s\n", totals.front(), totals.back(), ok ? "ok" : "WRONG");
  return ok ? 0 : 1;
}
