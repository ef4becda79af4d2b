// Makes as many one-thread launches as its argument says.
#include <cstdlib>

__global__ void increment(int* counter) { ++*counter; }

int main(int, char** argv) {
  const int launches = std::strtol(argv[1], nullptr, 10);
  int* counter = nullptr;
  cudaMalloc(&counter, sizeof(int));
  cudaMemset(counter, 0, sizeof(int));
  for (int i = 0; i < launches; ++i) increment<<<1, 1>>>(counter);
  int total = 0;
  cudaMemcpy(&total, counter, sizeof total, cudaMemcpyDeviceToHost);
  cudaFree(counter);
  return total == launches ? 0 : 1;
}
