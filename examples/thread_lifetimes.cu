// When some threads finish early, does the kernel finish early?
//
//   warpwise run examples/thread_lifetimes.cu -- [--blocks N] [--threads M]
//
// Only if whole warps do: a warp costs what its longest lane costs. Each of the six patterns gives thread t of a block
// of M threads a number of loop trips. M is the device's largest block unless --threads names another.
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

template <int Pattern>
__device__ int trips(int t, int m) {
  if (Pattern == 1) return t;
  if (Pattern == 2) return t % 2 == 1 ? m : 1;
  if (Pattern == 3) return t < m / 2 ? 1 : m;
  if (Pattern == 4) return t == 0 ? 0 : t == m - 1 ? m : m / 2;
  if (Pattern == 5) return m;
  return t % warpSize == 0 ? m : 1;
}

constexpr const char* kDescriptions[] = {
    "t trips",
    "M if t is odd, else 1",
    "1 in the first half of the block, else M",
    "0 for the first thread, M for the last, else M/2",
    "M",
    "M in each warp's first lane, else 1",
};

// Without the store the compiler would remove the loop, and every pattern would take the same time.
template <int Pattern>
__global__ void live(unsigned* out) {
  const int count = trips<Pattern>(threadIdx.x, blockDim.x);
  unsigned v = threadIdx.x;
#pragma unroll 1
  for (int k = 0; k < count; ++k) v = v * v + 1;
  out[size_t{blockIdx.x} * blockDim.x + threadIdx.x] = v;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

struct Shape {
  int blocks, threads;
};

Shape parse(int argc, char** argv) {
  Shape shape{1024, 0};
  check(cudaDeviceGetAttribute(&shape.threads, cudaDevAttrMaxThreadsPerBlock, 0));
  for (int i = 1; i < argc; i += 2) {
    const std::string name = argv[i];
    int* option = name == "--blocks" ? &shape.blocks : name == "--threads" ? &shape.threads : nullptr;
    char* end = nullptr;
    const long value = i + 1 < argc ? std::strtol(argv[i + 1], &end, 10) : 0;
    if (option == nullptr || value < 1 || value > INT_MAX || *end != '\0') {
      std::fprintf(stderr, "usage: thread_lifetimes [--blocks N] [--threads M], each at least 1\n");
      std::exit(2);
    }
    *option = static_cast<int>(value);
  }
  return shape;
}

template <int Pattern>
void time_pattern(Shape shape, unsigned* out) {
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, live<Pattern>));  // Loads the kernel, which should not be timed.
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  live<Pattern><<<shape.blocks, shape.threads>>>(out);
  check(cudaGetLastError());
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));

  std::vector<unsigned> first_block(shape.threads);
  check(cudaMemcpy(first_block.data(), out, shape.threads * sizeof(unsigned), cudaMemcpyDeviceToHost));
  unsigned checksum = 0;
  for (unsigned v : first_block) checksum = checksum * 31 + v;
  std::printf("%d. %-49s checksum %08x, %.3f ms\n", Pattern, kDescriptions[Pattern - 1], checksum, milliseconds);
}

int main(int argc, char** argv) {
  const Shape shape = parse(argc, argv);
  unsigned* out;
  check(cudaMalloc(&out, sizeof(unsigned) * shape.blocks * shape.threads));
  std::printf("%d blocks of M = %d threads\n", shape.blocks, shape.threads);
  time_pattern<1>(shape, out);
  time_pattern<2>(shape, out);
  time_pattern<3>(shape, out);
  time_pattern<4>(shape, out);
  time_pattern<5>(shape, out);
  time_pattern<6>(shape, out);
  check(cudaFree(out));
}
