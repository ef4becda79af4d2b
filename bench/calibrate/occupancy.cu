// Prints what the CUDA runtime says about occupancy on the GPU present, for tests/device to compare against.
// A row is registers, shared bytes, and then "threads:blocks" for each block size at which the answer changes.
#include <utility>

#include "timer.cuh"

// Keeps about `Live` values in registers.
template <int Live>
__global__ void hold_registers(float* data, int trips) {
  float values[Live];
#pragma unroll
  for (int i = 0; i < Live; ++i) values[i] = data[i];
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < Live; ++i) values[i] *= values[(i + 1) % Live];
  }
#pragma unroll
  for (int i = 0; i < Live; ++i) data[i] = values[i];
}

void print_rows(void (*kernel)(float*, int), int most_shared) {
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, kernel));
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
  for (int shared : {0, 1, 6272, 6273, 12000, 32768, 49152, 76800, 76801, 115712, most_shared}) {
    if (shared > most_shared) continue;
    std::printf("%d %d", attributes.numRegs, shared);
    for (int threads = 1, last = -1; threads <= 1024; ++threads) {
      int blocks = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared));
      if (std::exchange(last, blocks) != blocks) std::printf(" %d:%d", threads, blocks);
    }
    std::printf("\n");
  }
}

int main() {
  int most_shared = 0;
  check(cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  for (auto* kernel :
       {hold_registers<2>, hold_registers<24>, hold_registers<31>, hold_registers<44>, hold_registers<62>,
        hold_registers<85>, hold_registers<125>, hold_registers<165>, hold_registers<240>}) {
    print_rows(kernel, most_shared);
  }
}
