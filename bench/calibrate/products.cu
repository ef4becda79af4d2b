// Warp-specialised products of 4096 x 4096 halves, for the time model's rules on tensor copies and wgmma. One warp
// fills a ring of stages, and each warpgroup multiplies 64 rows of the tile. Needs -arch=sm_90a and -lcuda.
#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>

#include "cases.cuh"

namespace {

constexpr int kSize = 4096, kDepth = 64, kGroupRows = 64, kGroupThreads = 128;
constexpr int kWholeMultiprocessor = 200 << 10;  // Bytes of shared memory that leave no room for a second block.

template <int kRows, int kColumns>
struct Stage {
  alignas(1024) __half a[kRows][kDepth], b[kColumns][kDepth];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void wait(const uint64_t& barrier, unsigned parity) {
  unsigned passed = 0;
  for (int tries = 0; passed == 0; ++tries) {
    if (tries == kMega) __trap();
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(passed)
                 : "r"(shared(&barrier)), "r"(parity)
                 : "memory");
  }
}

__device__ void load(void* tile, const CUtensorMap& map, int x, int y, uint64_t& barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared(tile)), "l"(&map), "r"(x), "r"(y), "r"(shared(&barrier))
               : "memory");
}

// Rows of 128 bytes in the 128-byte swizzle.
__device__ uint64_t descriptor(const __half* start) {
  return (shared(start) & 0x3FFFF) >> 4 | 1 << 16 | 64ULL << 32 | 1ULL << 62;
}

#define SUMS4(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define SUMS32(i) \
  SUMS4(i), SUMS4(i + 4), SUMS4(i + 8), SUMS4(i + 12), SUMS4(i + 16), SUMS4(i + 20), SUMS4(i + 24), SUMS4(i + 28)
#define FIRST_32                                                                       \
  "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22," \
  "%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define SECOND_32                                                                    \
  "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51," \
  "%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"

__device__ void multiply(float (&d)[32], const __half* a, const __half* b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" FIRST_32 "}, %32, %33, 1, 1, 1, 0, 0;"
               : SUMS32(0)
               : "l"(descriptor(a)), "l"(descriptor(b))
               : "memory");
}

__device__ void multiply(float (&d)[64], const __half* a, const __half* b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" FIRST_32 "," SECOND_32
               "}, %64, %65, 1, 1, 1, 0, 0;"
               : SUMS32(0), SUMS32(32)
               : "l"(descriptor(a)), "l"(descriptor(b))
               : "memory");
}
#endif

// Each wgmma is `kWidth` columns wide.
template <int kRows, int kColumns, int kWidth, int kStages>
__global__ void __launch_bounds__(kRows / kGroupRows * kGroupThreads + 32)
    product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, __half2* c) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int kGroups = kRows / kGroupRows, kParts = kColumns / kWidth;
  extern __shared__ __align__(1024) char memory[];
  auto* stages = reinterpret_cast<Stage<kRows, kColumns>*>(memory);
  __shared__ uint64_t full[kStages], empty[kStages];
  const int group = threadIdx.x / kGroupThreads, thread = threadIdx.x % kGroupThreads;
  if (threadIdx.x < kStages) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(full + threadIdx.x)));
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared(empty + threadIdx.x)), "n"(kGroups));
  }
  __syncthreads();
  if (group == kGroups) {
    for (int step = 0; thread == 0 && step < kSize / kDepth; ++step) {
      const int at = step % kStages;
      wait(empty[at], (step / kStages + 1) % 2);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(full + at)), "n"(sizeof *stages));
      load(stages[at].a, a, step * kDepth, blockIdx.y * kRows, full[at]);
      load(stages[at].b, b, step * kDepth, blockIdx.x * kColumns, full[at]);
    }
    return;
  }
  float sums[kParts][kWidth / 2] = {};
  for (int step = 0; step < kSize / kDepth; ++step) {
    const int at = step % kStages;
    wait(full[at], step / kStages % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < kDepth / 16 * kParts; ++i) {
      const int k = i / kParts * 16, part = i % kParts;
      multiply(sums[part], &stages[at].a[group * kGroupRows][k], &stages[at].b[part * kWidth][k]);
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (thread == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(empty + at)) : "memory");
  }
  const int row = blockIdx.y * kRows + group * kGroupRows + thread / 32 * 16 + thread % 32 / 4;
#pragma unroll
  for (int i = 0; i < kColumns / 2; i += 2) {
    const float* pair = &sums[i / (kWidth / 2)][i % (kWidth / 2)];
    const int column = blockIdx.x * kColumns + i / 4 * 8 + thread % 4 * 2;
    c[((row + i / 2 % 2 * 8) * kSize + column) / 2] = __floats2half2_rn(pair[0], pair[1]);
  }
#endif
}

CUtensorMap map_of(__half* matrix, cuuint32_t box_rows) {
  const cuuint64_t extents[] = {kSize, kSize}, strides[] = {kSize * sizeof(__half)};
  const cuuint32_t box[] = {kDepth, box_rows}, steps[] = {1, 1};
  CUtensorMap map;
  if (cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, extents, strides, box, steps, {},
                             CU_TENSOR_MAP_SWIZZLE_128B, {}, {}) != CUDA_SUCCESS)
    check(cudaErrorInvalidValue);
  return map;
}

__half small_integer(unsigned i) { return __int2half_rn(static_cast<int>(scramble(i) % 5) - 2); }

struct Matrices {
  Buffer<__half> a{kSize * kSize, small_integer}, b{kSize * kSize, small_integer};
  Buffer<__half2> c{kSize * kSize / 2};

  template <int kRows, int kColumns, int kWidth, int kStages>
  Case product_of(bool alone = false) const {
    const auto kernel = product<kRows, kColumns, kWidth, kStages>;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeMultiprocessor));
    const int bytes = alone ? kWholeMultiprocessor : kStages * sizeof(Stage<kRows, kColumns>);
    const std::string name = std::to_string(kRows) + "x" + std::to_string(kColumns) + "/n" + std::to_string(kWidth) +
                             "/stages" + std::to_string(kStages) + (alone ? "/alone" : "");
    return {name, [=, left = map_of(a, kRows), right = map_of(b, kColumns), out = static_cast<__half2*>(c)] {
              const dim3 grid(kSize / kColumns, kSize / kRows);
              kernel<<<grid, kRows / kGroupRows * kGroupThreads + 32, bytes>>>(left, right, out);
            }};
  }
};

}  // namespace

int main(int argc, char** argv) {
  const Matrices of;
  return run_cases(
      {of.product_of<128, 256, 128, 4>(), of.product_of<128, 128, 128, 4>(), of.product_of<128, 128, 128, 3>(),
       of.product_of<128, 128, 64, 4>(), of.product_of<64, 64, 64, 4>(), of.product_of<128, 128, 128, 1>(),
       of.product_of<128, 128, 128, 2>(true), of.product_of<128, 128, 128, 1>(true),
       of.product_of<128, 256, 128, 1>(true), of.product_of<64, 128, 128, 4>(true)},
      argc, argv);
}
