// Times the kernel library beside CUB, cuBLAS and NPP, and prints CSV. docs/kernels.md gives the method.
#include <cstdio>
#include <exception>

#include "harness.hpp"

int main() {
  if (const cudaError_t status = cudaSetDevice(0); status != cudaSuccess) {
    std::fprintf(stderr, "kernels_bench needs a GPU: %s\n", cudaGetErrorString(status));
    return 1;
  }
  try {
    std::puts("operation,n,peer,ours_us,peer_us");
    for (const size_t n : {100'000, 1 << 22, 1 << 28}) warpwise::bench::compare_arrays(n);
    for (const int width : {16384, 1 << 22, 256}) warpwise::bench::compare_lines(width, (1 << 28) / width);
    warpwise::bench::compare_narrow(1 << 28);
    warpwise::bench::compare_accumulators(1 << 24);
#ifdef WARPWISE_HAS_NPP
    warpwise::bench::compare_images(8192);
#else
    std::fputs("kernels_bench: built without NPP, so convolutions are left out\n", stderr);
#endif
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernels_bench: %s\n", error.what());
    return 1;
  }
}
