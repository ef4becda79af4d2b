// Runs four steps of heat diffusion along a rod, in integer arithmetic.
// Mistake: each step writes into the array it reads, so a block's edge cells race with the next block's.
#include <cstdio>
#include <utility>
#include <vector>

const int CELLS = 1024, BLOCK = 128, STEPS = 4;

__global__ void diffuse(const int* now, int* next) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int left = now[max(i - 1, 0)];           // fault: race
  int right = now[min(i + 1, CELLS - 1)];  // fault: race
  int middle = now[i];
  __syncthreads();
  next[i] = (left + 2 * middle + right) / 4;  // fault: race
}

int main() {
  const size_t bytes = CELLS * sizeof(int);
  std::vector<int> rod(CELLS), result(CELLS);
  for (int i = 0; i < CELLS; i++) rod[i] = i * 211 % 1000;

  int *front, *back;
  cudaMalloc(&front, bytes);
  cudaMalloc(&back, bytes);
  cudaMemcpy(front, rod.data(), bytes, cudaMemcpyHostToDevice);
  for (int step = 0; step < STEPS; step++) {
#ifdef FIXED
    diffuse<<<CELLS / BLOCK, BLOCK>>>(front, back);
    std::swap(front, back);
#else
    diffuse<<<CELLS / BLOCK, BLOCK>>>(front, front);
#endif
  }
  cudaMemcpy(result.data(), front, bytes, cudaMemcpyDeviceToHost);
  cudaFree(front);
  cudaFree(back);

  for (int step = 0; step < STEPS; step++) {
    std::vector<int> old = rod;
    for (int i = 0; i < CELLS; i++) rod[i] = (old[i ? i - 1 : 0] + 2 * old[i] + old[i < CELLS - 1 ? i + 1 : i]) / 4;
  }
  int heat = 0;
  for (int cell : result) heat += cell;
  printf("heat %d: %s\n", heat, result == rod ? "ok" : "WRONG");
  return result != rod;
}
