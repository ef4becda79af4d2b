// Adds the identity matrix to a 40x40 matrix in place.
// Mistake: one 40x40 block is 1600 threads, above the limit of 1024, and the launch error is never checked.
#include <stdio.h>

#define SIDE 40

__global__ void addIdentity(int* m) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < SIDE && col < SIDE) m[row * SIDE + col] += row == col;
}

int main() {
  int m[SIDE][SIDE];
  for (int r = 0; r < SIDE; r++)
    for (int c = 0; c < SIDE; c++) m[r][c] = r + c;

  int* dev_m;
  cudaMalloc((void**)&dev_m, sizeof(m));
  cudaMemcpy(dev_m, m, sizeof(m), cudaMemcpyHostToDevice);

#ifdef FIXED
  dim3 grid(3, 3), block(16, 16);
#else
  dim3 grid(1, 1), block(SIDE, SIDE);
#endif
  addIdentity<<<grid, block>>>(dev_m);  // fault: invalid-launch
  cudaDeviceSynchronize();
  cudaMemcpy(m, dev_m, sizeof(m), cudaMemcpyDeviceToHost);
  cudaFree(dev_m);

  int trace = 0, wrong = 0;
  for (int r = 0; r < SIDE; r++) {
    trace += m[r][r];
    for (int c = 0; c < SIDE; c++) wrong += m[r][c] != r + c + (r == c);
  }
  printf("trace %d, wrong %d\n", trace, wrong);
  return wrong != 0;
}
