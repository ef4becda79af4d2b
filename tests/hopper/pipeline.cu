// A warp-specialised product C = A B' in clusters of two blocks, which share the tiles of B by multicast. One warp
// feeds a ring of stages with tensor copies; two warpgroups multiply them, and store their results with tensor copies.
//
// The first argument names one step to leave out or to get wrong. `// shows: NAME` marks the lines on which that must
// be reported, and test_pipeline.py tries each name.
#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int kTileM = 128, kTileN = 16, kTileK = 64, kStages = 3, kBlocks = 2, kTiles = 2;
constexpr int kM = kBlocks * kTileM, kN = kTiles * kTileN, kK = 5 * kTileK, kSteps = kK / kTileK;

// clang-format off
#define STEPS(X)                                                                                                    \
  X(nothing) X(init_fence) X(init_sync) X(empty_wait) X(expect) X(more_bytes) X(fewer_bytes) X(full_wait) X(parity) \
  X(product_fence) X(product_commit) X(product_wait) X(release) X(last_product_wait) X(store_wait)                  \
  X(sync_after_store_wait) X(proxy_fence) X(sync_before_store) X(store_commit) X(last_store_wait) X(last_sync)
// clang-format on
#define ENUMERATOR(name) name,
#define NAME(name) #name,
enum Step { STEPS(ENUMERATOR) };

#define ASM(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define UNLESS(step, ...) \
  if (omitted != step) __VA_ARGS__
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
#define AT(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))
#define WAIT(barrier, parity)                                                                                          \
  ASM("{ .reg .pred p; again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%0], %1; @!p bra again; }", \
      AT(barrier), "r"(parity))
#define LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD_TILE(to, map, x, y, barrier) \
  ASM(LOAD " [%0], [%1, {%2, %3}], [%4];", AT(to), "l"(map), "r"(x), "r"(y), AT(barrier))
#define SHARE_TILE(to, map, x, y, barrier) \
  ASM(LOAD ".multicast::cluster [%0], [%1, {%2, %3}], [%4], 3;", AT(to), "l"(map), "r"(x), "r"(y), AT(barrier))
#define STORE_TILE(map, x, y, from) \
  ASM("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];", "l"(map), "r"(x), "r"(y), AT(from))
#define MULTIPLY(a, b)                                                                                                \
  asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, %8, %9, 1, 1, 1, 0, 0;" \
               : SUMS                                                                                                 \
               : "l"(descriptor(a)), "l"(descriptor(b))                                                               \
               : "memory")
#define ARRIVE(barrier, rank)                                                                                      \
  ASM("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.release.cluster.shared::cluster.b64 _, " \
      "[a]; }",                                                                                                    \
      AT(barrier), "r"(rank))

struct Stage {
  alignas(1024) __half a[kTileM][kTileK], b[kTileN][kTileK];
};
struct Maps {
  CUtensorMap a, b, c;
};

// Rows of 128 bytes in the 128-byte swizzle.
__device__ uint64_t descriptor(const __half* start) {
  return (__cvta_generic_to_shared(start) & 0x3FFFF) >> 4 | 1 << 16 | 64ULL << 32 | 1ULL << 62;
}

// clang-format off
__global__ void __cluster_dims__(kBlocks, 1, 1) product(const __grid_constant__ Maps maps, Step omitted) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(1024) Stage stages[];
  __shared__ alignas(128) float results[2][64][kTileN];
  __shared__ uint64_t full[kStages], empty[kStages];
  const unsigned group = threadIdx.x / 128, thread = threadIdx.x % 128, rank = blockIdx.x;
  if (threadIdx.x < kStages) {
    ASM("mbarrier.init.shared.b64 [%0], 1;", AT(full + threadIdx.x));  // shows: init_sync
    ASM("mbarrier.init.shared.b64 [%0], 4;", AT(empty + threadIdx.x));  // shows: init_sync release
    UNLESS(init_fence, ASM("fence.mbarrier_init.release.cluster;"));
  }
  UNLESS(init_sync, ASM("barrier.cluster.arrive; barrier.cluster.wait;"));

  for (int step = 0; group == 2 && thread == 0 && step < kTiles * kSteps; ++step) {
    const int at = step % kStages, k = step % kSteps * kTileK, half = rank * kTileN / 2;
    const int bytes = sizeof(Stage) + (omitted == more_bytes ? 128 : omitted == fewer_bytes ? -int(sizeof stages[0].b) : 0);
    UNLESS(empty_wait, WAIT(empty + at, (step / kStages + 1) % 2));  // shows: release
    UNLESS(expect, ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", AT(full + at), "r"(bytes)));  // shows: more_bytes fewer_bytes
    LOAD_TILE(stages[at].a, &maps.a, k, rank * kTileM, full + at);  // shows: empty_wait full_wait product_wait product_commit parity
    SHARE_TILE(stages[at].b[half], &maps.b, k, step / kSteps * kTileN + half, full + at);  // shows: init_sync empty_wait full_wait product_wait product_commit fewer_bytes parity
  }
  for (int tile = 0; group < 2 && tile < kTiles; ++tile) {
    float d[8] = {};
    for (int step = tile * kSteps; step < (tile + 1) * kSteps; ++step) {
      const int at = step % kStages;
      UNLESS(full_wait, WAIT(full + at, omitted == parity ? 0 : step / kStages % 2));  // shows: expect parity
      UNLESS(product_fence, ASM("wgmma.fence.sync.aligned;"));
      for (int k = 0; k < kTileK; k += 16) MULTIPLY(&stages[at].a[64 * group][k], &stages[at].b[0][k]);  // shows: product_fence product_commit product_wait last_product_wait full_wait
      UNLESS(product_commit, ASM("wgmma.commit_group.sync.aligned;"));
      UNLESS(product_wait, ASM("wgmma.wait_group.sync.aligned 1;"));
      if (step > tile * kSteps && thread < kBlocks) UNLESS(release, ARRIVE(empty + (step - 1) % kStages, thread));  // shows: last_sync
    }
    UNLESS(last_product_wait, asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS :: "memory"));
    if (thread < kBlocks) ARRIVE(empty + ((tile + 1) * kSteps - 1) % kStages, thread);  // shows: last_sync

    if (thread == 0) UNLESS(store_wait, ASM("cp.async.bulk.wait_group.read 0;"));
    UNLESS(sync_after_store_wait, ASM("bar.sync %0, 128;", "r"(1 + group)));
    const int row = thread / 32 * 16 + thread % 32 / 4, column = thread % 4 * 2;
#pragma unroll
    for (int i = 0; i < 8; ++i) results[group][row + i / 2 % 2 * 8][column + i / 4 * 8 + i % 2] = d[i];  // shows: last_product_wait store_wait sync_after_store_wait proxy_fence sync_before_store store_commit
    UNLESS(proxy_fence, ASM("fence.proxy.async.shared::cta;"));
    UNLESS(sync_before_store, ASM("bar.sync %0, 128;", "r"(1 + group)));
    if (thread == 0) {
      STORE_TILE(&maps.c, tile * kTileN, rank * kTileM + 64 * group, results[group]);  // shows: last_store_wait
      UNLESS(store_commit, ASM("cp.async.bulk.commit_group;"));
    }
  }
  if (thread == 0) UNLESS(last_store_wait, ASM("cp.async.bulk.wait_group.read 0;"));
  UNLESS(last_sync, ASM("barrier.cluster.arrive; barrier.cluster.wait;"));
#endif
}
// clang-format on

template <class T>
static T* describe(CUtensorMap& map, const std::vector<T>& values, cuuint64_t columns, cuuint32_t box_columns,
                   cuuint32_t box_rows) {
  T* copy;
  cudaMalloc(&copy, values.size() * sizeof(T));
  const cuuint64_t extents[] = {columns, values.size() / columns}, strides[] = {columns * sizeof(T)};
  const cuuint32_t box[] = {box_columns, box_rows}, steps[] = {1, 1};
  const bool is_factor = sizeof(T) == sizeof(__half);
  if (is_factor) cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  cuTensorMapEncodeTiled(&map, is_factor ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, copy,
                         extents, strides, box, steps, {},
                         is_factor ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE, {}, {});
  return copy;
}

int main(int argc, char** argv) {
  const char* names[] = {STEPS(NAME)};
  Step omitted = nothing;
  for (int at = 0; argc > 1 && at <= last_sync; ++at) omitted = strcmp(names[at], argv[1]) == 0 ? Step(at) : omitted;

  std::vector<__half> a(kM * kK), b(kN * kK);
  std::vector<float> c(kM * kN);
  for (size_t i = 0; i < a.size(); ++i) a[i] = __int2half_rn(int(i * 31 % 1009 % 9) - 4);
  for (size_t i = 0; i < b.size(); ++i) b[i] = __int2half_rn(int(i * 17 % 1013 % 7) - 3);
  Maps maps;
  void* buffers[] = {describe(maps.a, a, kK, kTileK, kTileM), describe(maps.b, b, kK, kTileK, kTileN / 2),
                     describe(maps.c, c, kN, kTileN, 64)};
  cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, kStages * sizeof(Stage));
  product<<<kBlocks, 2 * 128 + 32, kStages * sizeof(Stage)>>>(maps, omitted);
  cudaMemcpy(c.data(), buffers[2], c.size() * sizeof(float), cudaMemcpyDeviceToHost);

  int wrong = 0;
  for (int i = 0; i < kM * kN; ++i) {
    float expected = 0;
    for (int k = 0; k < kK; ++k) expected += __half2float(a[i / kN * kK + k]) * __half2float(b[i % kN * kK + k]);
    wrong += c[i] != expected;
  }
  printf("wrong %d\n", wrong);
  for (void* buffer : buffers) cudaFree(buffer);
}
