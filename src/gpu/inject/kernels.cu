// The kernels that a replay needs besides the program's own.
#include "gpu/replay/passes.hpp"

using namespace warpwise::gpu;

// One block for each span.
extern "C" __global__ void warpwise_run_pass(Pass pass, const Span* spans, double tolerance, Tally* tallies) {
  Tally& total = tallies[blockIdx.x];
  if (threadIdx.x == 0) total = {};
  __syncthreads();
  const Span span = spans[blockIdx.x];
  const Tally own = apply_pass(pass, span, tolerance, threadIdx.x, blockDim.x);
  if (own.poisoned > 0) atomicAdd(&total.poisoned, own.poisoned);
  if (own.extra > 0) atomicAdd(&total.extra, own.extra);
  if (own.wrong > 0) atomicAdd(&total.wrong, own.wrong);
}

static __device__ uint64_t now_ns() {
  uint64_t ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  return ns;
}

extern "C" __global__ void warpwise_measure_clock(uint64_t duration_ns, double* kilohertz) {
  const uint64_t start_ns = now_ns();
  const long long start_cycles = clock64();
  uint64_t elapsed_ns = 0;
  while (elapsed_ns < duration_ns) elapsed_ns = now_ns() - start_ns;
  *kilohertz = 1e6 * static_cast<double>(clock64() - start_cycles) / static_cast<double>(elapsed_ns);
}
