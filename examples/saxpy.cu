// With more elements than threads, should a thread take every k-th element or one contiguous chunk?
//
//   warpwise run examples/saxpy.cu
//
// Both give the same answer. A chunk suits a CPU core's cache, but a GPU serves a warp's 32 loads together, and those
// are neighbours only in the grid-stride loop.
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kCount = 1 << 20, kBlocks = 256, kThreads = 256;

__global__ void saxpy_grid_stride(int n, float a, const float* x, float* y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    y[i] = a * x[i] + y[i];
  }
}

__global__ void saxpy_chunked(int n, float a, const float* x, float* y) {
  const int threads = blockDim.x * gridDim.x, chunk = (n + threads - 1) / threads;
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
  for (int i = first; i < min(first + chunk, n); ++i) {
    y[i] = a * x[i] + y[i];
  }
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

void run(const char* name, void (*saxpy)(int, float, const float*, float*)) {
  constexpr size_t kBytes = kCount * sizeof(float);
  std::vector<float> host(kCount);
  for (int i = 0; i < kCount; ++i) host[i] = static_cast<float>(i % 1000);
  float *x, *y;
  for (float** buffer : {&x, &y}) {
    check(cudaMalloc(buffer, kBytes));
    check(cudaMemcpy(*buffer, host.data(), kBytes, cudaMemcpyHostToDevice));
  }

  saxpy<<<kBlocks, kThreads>>>(kCount, 2, x, y);
  check(cudaGetLastError());

  check(cudaMemcpy(host.data(), y, kBytes, cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += host[i] != static_cast<float>(3 * (i % 1000));
  std::printf("%s: %d of %d elements are wrong\n", name, wrong, kCount);
  check(cudaFree(x));
  check(cudaFree(y));
}

int main() {
  run("grid-stride", saxpy_grid_stride);
  run("chunked", saxpy_chunked);
}
