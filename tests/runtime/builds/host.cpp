// Uses the runtime without having any kernel.
#include <cuda_runtime_api.h>

int main() {
  void* memory = nullptr;
  cudaMalloc(&memory, 4);
  cudaMemset(memory, 0, 8);
}
