// Fills an array that lives on the second of two GPUs.
// Mistake: the launch goes to the current device, which is the first, and has no access to that memory.
// options: --devices 2
#include <cstdio>

__global__ void fill(int* cells) { cells[threadIdx.x] = 3 * threadIdx.x; }  // fault: out-of-bounds|api-misuse

int main() {
  int *d_cells, cells[64] = {};
  const cudaError_t chosen = cudaSetDevice(1);
  if (chosen != cudaSuccess) {
    printf("needs two GPUs: %s\n", cudaGetErrorName(chosen));
    return 2;
  }
  cudaMalloc(&d_cells, sizeof cells);
  cudaSetDevice(0);
#ifdef FIXED
  cudaPointerAttributes owner;
  cudaPointerGetAttributes(&owner, d_cells);
  cudaSetDevice(owner.device);
#endif
  fill<<<1, 64>>>(d_cells);  // fault: out-of-bounds|api-misuse
  cudaDeviceSynchronize();
  cudaMemcpy(cells, d_cells, sizeof cells, cudaMemcpyDeviceToHost);
  printf("last %d\n", cells[63]);
  cudaFree(d_cells);
  return cells[63] != 189;
}
