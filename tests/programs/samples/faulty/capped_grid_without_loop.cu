// Applies a ReLU to 20000 activations with a launch helper that caps the grid at 64 blocks.
// Mistake: the kernel handles one element per thread, so everything beyond the capped grid is skipped.
#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int kThreads = 128;
constexpr int kMaxBlocks = 64;

inline int NumBlocks(int n) { return std::min((n + kThreads - 1) / kThreads, kMaxBlocks); }

template <typename T>
__global__ void ReluKernel(int n, const T* in, T* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  for (; i < n; i += gridDim.x * blockDim.x)
#else
  if (i < n)
#endif
    out[i] = in[i] > T(0) ? in[i] : T(0);
}

int main() {
  const int n = 20000;
  const size_t bytes = n * sizeof(float);
  std::vector<float> x(n), y(n);
  for (int i = 0; i < n; ++i) x[i] = i % 41 - 20;

  float *d_x = nullptr, *d_y = nullptr;
  cudaMalloc(&d_x, bytes);
  cudaMalloc(&d_y, bytes);
  cudaMemcpy(d_x, x.data(), bytes, cudaMemcpyHostToDevice);
  ReluKernel<float><<<NumBlocks(n), kThreads>>>(n, d_x, d_y);
  cudaMemcpy(y.data(), d_y, bytes, cudaMemcpyDeviceToHost);  // fault: unwritten-output
  cudaFree(d_x);
  cudaFree(d_y);

  int active = 0, mismatches = 0;
  for (int i = 0; i < n; ++i) {
    active += y[i] > 0.f;
    mismatches += y[i] != std::max(x[i], 0.f);
  }
  std::printf("active %d, mismatches %d\n", active, mismatches);
  return mismatches > 0;
}
