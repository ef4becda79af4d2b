// Clamps 1000 audio samples in place to the range -100..100.
// Mistake: the grid is rounded up to whole blocks but the kernel never compares its index with the length.
#include <algorithm>
#include <cstdio>
#include <vector>

__global__ void clampSamples(int* samples, int length, int limit) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  if (i >= length) return;
#endif
  samples[i] = max(-limit, min(limit, samples[i]));  // fault: out-of-bounds
}

int main() {
  const int length = 1000, limit = 100;
  std::vector<int> input(length), output(length);
  for (int i = 0; i < length; ++i) input[i] = i * 37 % 301 - 150;

  int* samples = nullptr;
  cudaMalloc(&samples, length * sizeof(int));
  cudaMemcpy(samples, input.data(), length * sizeof(int), cudaMemcpyHostToDevice);
  clampSamples<<<(length + 255) / 256, 256>>>(samples, length, limit);
  if (cudaError_t err = cudaDeviceSynchronize()) {
    std::printf("kernel failed: %s\n", cudaGetErrorString(err));
    return 2;
  }
  cudaMemcpy(output.data(), samples, length * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(samples);

  int clipped = 0, wrong = 0;
  for (int i = 0; i < length; ++i) {
    clipped += output[i] != input[i];
    wrong += output[i] != std::clamp(input[i], -limit, limit);
  }
  std::printf("clipped %d, wrong %d\n", clipped, wrong);
  return wrong ? 1 : 0;
}
