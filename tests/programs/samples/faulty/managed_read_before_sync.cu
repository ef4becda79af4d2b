// Counts the Collatz steps of the numbers 1..512 into managed memory and finds the longest chain.
// Mistake: the host reads the counts right after the launch, without waiting for the kernel.
#include <iostream>

__host__ __device__ int chainLength(unsigned value) {
  int steps = 0;
  for (; value != 1; steps++) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}

__global__ void collatz(int* steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  steps[i] = chainLength(i + 1);  // fault: missing-sync|race
}

int main() {
  const int n = 512;
  int* steps;
  cudaMallocManaged(&steps, n * sizeof(int));
  for (int i = 0; i < n; i++) steps[i] = -1;

  collatz<<<n / 128, 128>>>(steps);  // fault: missing-sync
#ifdef FIXED
  cudaDeviceSynchronize();
#endif

  int longest = 0, wrong = 0;
  for (int i = 0; i < n; i++) {
    int found = steps[i];  // fault: missing-sync|race
    if (found > longest) longest = found;
    if (found != chainLength(i + 1)) wrong++;
  }
  std::cout << "longest " << longest << ", wrong " << wrong << std::endl;

  cudaFree(steps);
  return wrong != 0;
}
