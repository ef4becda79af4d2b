// Puts questions about tensor maps and cluster launches to the driver and the runtime. The answers are an H100's.
// run: -lcuda
// options: --checks none
#include <cuda.h>

#include <cstdint>
#include <cstdio>

struct MapRequest {
  int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  unsigned rank = 2, map_offset = 0;
  char* address = nullptr;
  cuuint64_t extents[6] = {64, 64, 2, 2, 2, 2}, strides[5] = {128, 8192, 16384, 32768, 65536};
  cuuint32_t box[6] = {16, 8, 1, 1, 1, 1}, steps[6] = {1, 1, 1, 1, 1, 1};
  int interleave = 0, swizzle = 0, promotion = 0, fill = 0;
};

static int encode(const MapRequest& r) {
  alignas(128) static char bytes[256];
  return cuTensorMapEncodeTiled(reinterpret_cast<CUtensorMap*>(bytes + r.map_offset), CUtensorMapDataType(r.type),
                                r.rank, r.address, r.extents, r.strides, r.box, r.steps,
                                CUtensorMapInterleave(r.interleave), CUtensorMapSwizzle(r.swizzle),
                                CUtensorMapL2promotion(r.promotion), CUtensorMapFloatOOBfill(r.fill));
}

#define ASK(...)                                 \
  do {                                           \
    MapRequest r;                                \
    r.address = memory;                          \
    __VA_ARGS__;                                 \
    printf("%s: %d\n", #__VA_ARGS__, encode(r)); \
  } while (false)

static void ask_about_maps(char* memory) {
  ASK(r.rank = 2);
  ASK(r.rank = 0);
  ASK(r.rank = 1);
  ASK(r.rank = 5);
  ASK(r.rank = 6);
  ASK(r.map_offset = 64);
  ASK(r.map_offset = 32);
  ASK(r.map_offset = 8);
  ASK(r.type = 12);
  ASK(r.type = 13, r.box[0] = 128);
  ASK(r.type = 16);
  ASK(r.address += 16);
  ASK(r.address += 8);
  ASK(r.address = nullptr);
  ASK(r.address = reinterpret_cast<char*>(4096));
  ASK(r.address = reinterpret_cast<char*>(1ULL << 57));
  ASK(r.extents[0] = 0);
  ASK(r.extents[1] = 1ULL << 32);
  ASK(r.extents[1] = (1ULL << 32) + 1);
  ASK(r.extents[0] = 3);
  ASK(r.strides[0] = 0);
  ASK(r.strides[0] = 16);
  ASK(r.strides[0] = 136);
  ASK(r.strides[0] = (1ULL << 40) - 16);
  ASK(r.strides[0] = 1ULL << 40);
  ASK(r.strides[1] = 7);
  ASK(r.box[0] = 0);
  ASK(r.box[0] = 4);
  ASK(r.box[0] = 256);
  ASK(r.box[0] = 264);
  ASK(r.box[1] = 0);
  ASK(r.box[1] = 257);
  ASK(r.box[0] = r.box[1] = 256);
  ASK(r.type = 7, r.box[0] = 256, r.box[1] = 227);
  ASK(r.type = 7, r.box[0] = 256, r.box[1] = 228);
  ASK(r.type = 7, r.box[0] = 256, r.box[1] = 229);
  ASK(r.type = 7, r.box[0] = r.box[1] = 256, r.steps[1] = 2);
  ASK(r.steps[0] = 0);
  ASK(r.steps[0] = 2);
  ASK(r.steps[0] = 3);
  ASK(r.steps[0] = 9);
  ASK(r.steps[1] = 0);
  ASK(r.steps[1] = 8);
  ASK(r.steps[1] = 9);
  ASK(r.swizzle = 1);
  ASK(r.swizzle = 1, r.box[0] = 24);
  ASK(r.swizzle = 2, r.box[0] = 32);
  ASK(r.swizzle = 2, r.box[0] = 40);
  ASK(r.swizzle = 3, r.box[0] = 8);
  ASK(r.swizzle = 3, r.box[0] = 72);
  ASK(r.swizzle = 4);
  ASK(r.swizzle = 7);
  ASK(r.interleave = 1);
  ASK(r.interleave = 1, r.rank = 3);
  ASK(r.interleave = 1, r.rank = 3, r.box[0] = 3);
  ASK(r.interleave = 2, r.rank = 3);
  ASK(r.interleave = 2, r.rank = 3, r.swizzle = 1);
  ASK(r.interleave = 2, r.rank = 3, r.swizzle = 1, r.address += 16);
  ASK(r.interleave = 2, r.rank = 3, r.swizzle = 1, r.strides[0] = 144);
  ASK(r.interleave = 3, r.rank = 3);
  ASK(r.promotion = 3);
  ASK(r.promotion = 4);
  ASK(r.fill = 1);
  ASK(r.fill = 1, r.type = 1);
  ASK(r.fill = 2);

  CUtensorMap map;
  const MapRequest r;
  printf("no strides for one dimension: %d\n",
         cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 1, memory, r.extents, nullptr, r.box, r.steps,
                                {}, {}, {}, {}));
  printf("no map: %d\n", cuTensorMapEncodeTiled(nullptr, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 1, memory, r.extents,
                                                r.strides, r.box, r.steps, {}, {}, {}, {}));
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, memory, r.extents, r.strides, r.box, r.steps, {}, {},
                         {}, {});
  for (char* address : {memory + 16, memory + 8, static_cast<char*>(nullptr)})
    printf("another address: %d\n", cuTensorMapReplaceAddress(&map, address));
}

__device__ void note_place(unsigned* out) {
  unsigned size, rank, cluster;
  asm("mov.u32 %0, %%cluster_nctarank; mov.u32 %1, %%cluster_ctarank; mov.u32 %2, %%clusterid.y;"
      : "=r"(size), "=r"(rank), "=r"(cluster));
  if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1 && blockIdx.y == gridDim.y - 1)
    *out = size * 10000 + rank * 100 + cluster;
}
__global__ void any_cluster(unsigned* out) { note_place(out); }
__global__ void large_cluster(unsigned* out) { note_place(out); }
__global__ void set_later(unsigned* out) { note_place(out); }
__global__ void __cluster_dims__(2, 1, 1) pairs(unsigned* out) { note_place(out); }
#ifdef __clang__  // The linter rejects the empty list.
#define UNSTATED_CLUSTER
#else
#define UNSTATED_CLUSTER __cluster_dims__()
#endif
__global__ void UNSTATED_CLUSTER unstated(unsigned* out) { note_place(out); }
__global__ void __launch_bounds__(128, 1, 2) at_most_two(unsigned* out) { note_place(out); }

struct Config : cudaLaunchConfig_t {
  Config(dim3 grid, dim3 cluster, unsigned threads = 128, size_t shared = 0)
      : cudaLaunchConfig_t{grid, threads, shared} {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    attrs = &attribute;
    numAttrs = cluster.z == 99 ? 0 : 1;
  }
  cudaLaunchAttribute attribute{};
};
constexpr dim3 kNone{1, 1, 99};

static void launch(const char* what, void (*kernel)(unsigned*), const Config& config, unsigned* out) {
  unsigned place = 0;
  cudaMemset(out, 0, sizeof place);
  const int error = cudaLaunchKernelEx(&config, kernel, out);
  cudaGetLastError();
  cudaMemcpy(&place, out, sizeof place, cudaMemcpyDeviceToHost);
  printf("%s: %d, place %u\n", what, error, place);
}
#define LAUNCH(kernel, ...) launch(#kernel " " #__VA_ARGS__, kernel, Config(__VA_ARGS__), out)

static void occupancy(const char* what, void (*kernel)(unsigned*), const Config& config) {
  int clusters = -1, size = -1;
  const int first = cudaOccupancyMaxActiveClusters(&clusters, kernel, &config);
  const int second = cudaOccupancyMaxPotentialClusterSize(&size, kernel, &config);
  cudaGetLastError();
  printf("%s: %d, %d clusters; %d, at most %d blocks\n", what, first, clusters, second, size);
}
#define OCCUPANCY(kernel, ...) occupancy(#kernel " " #__VA_ARGS__, kernel, Config(__VA_ARGS__))

static void ask_about_clusters(unsigned* out) {
  const auto set = [](auto kernel, cudaFuncAttribute attribute, int value) {
    printf("attribute %d = %d: %d\n", attribute, value, cudaFuncSetAttribute(kernel, attribute, value));
    cudaGetLastError();
  };
  set(large_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  set(large_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
  set(set_later, cudaFuncAttributeRequiredClusterWidth, 4);
  set(set_later, cudaFuncAttributeRequiredClusterHeight, 1);
  set(set_later, cudaFuncAttributeRequiredClusterDepth, 1);
  set(pairs, cudaFuncAttributeRequiredClusterWidth, 4);
  set(any_cluster, cudaFuncAttributeClusterSchedulingPolicyPreference, 1);
  for (auto kernel : {any_cluster, large_cluster, set_later, pairs, unstated}) {
    cudaFuncAttributes a;
    cudaFuncGetAttributes(&a, kernel);
    printf("must be set %d, required %d %d %d, large %d\n", a.clusterDimMustBeSet, a.requiredClusterWidth,
           a.requiredClusterHeight, a.requiredClusterDepth, a.nonPortableClusterSizeAllowed);
  }
  LAUNCH(any_cluster, 8, kNone);
  LAUNCH(any_cluster, 8, 1);
  LAUNCH(any_cluster, 8, 8);
  LAUNCH(any_cluster, 9, 3);
  LAUNCH(any_cluster, {4, 6}, {2, 3});
  LAUNCH(any_cluster, 9, 2);
  LAUNCH(any_cluster, 8, 0);
  LAUNCH(any_cluster, 8, {0, 0, 0});
  LAUNCH(any_cluster, 16, 16);
  LAUNCH(large_cluster, 16, 16);
  LAUNCH(large_cluster, 17, 17);
  LAUNCH(large_cluster, 32, 32);
  LAUNCH(pairs, 8, kNone);
  LAUNCH(pairs, 7, kNone);
  LAUNCH(pairs, 8, 2);
  LAUNCH(pairs, 8, 4);
  LAUNCH(set_later, 8, kNone);
  LAUNCH(set_later, 8, 2);
  LAUNCH(unstated, 8, kNone);
  LAUNCH(unstated, 8, 2);
  LAUNCH(at_most_two, 8, 2);
  LAUNCH(at_most_two, 8, 4);
  OCCUPANCY(any_cluster, 8, kNone);
  OCCUPANCY(pairs, 8, kNone);
  OCCUPANCY(pairs, 8, 4);
  OCCUPANCY(any_cluster, 9, 2);
  OCCUPANCY(any_cluster, 16, 16);
  OCCUPANCY(at_most_two, 8, 2);
  OCCUPANCY(any_cluster, 8, 2, 128, 100 << 10);
  OCCUPANCY(large_cluster, 16, 1, 128, 200 << 10);
  OCCUPANCY(large_cluster, 16, 2, 128, 200 << 10);
  OCCUPANCY(large_cluster, 15, 3, 128, 200 << 10);
  OCCUPANCY(large_cluster, 16, 4, 128, 200 << 10);
  OCCUPANCY(large_cluster, 15, 5, 128, 200 << 10);
  OCCUPANCY(large_cluster, 12, 6, 128, 200 << 10);
  OCCUPANCY(large_cluster, 16, 8, 128, 200 << 10);
  OCCUPANCY(large_cluster, 9, 9, 128, 200 << 10);
  OCCUPANCY(large_cluster, 16, 16, 128, 200 << 10);
  OCCUPANCY(large_cluster, 16, 2, 1024);
  OCCUPANCY(large_cluster, 16, 4, 1024);
  OCCUPANCY(large_cluster, 16, 8, 1024);
  OCCUPANCY(large_cluster, 16, 1, 32);
  OCCUPANCY(large_cluster, 16, 2, 32);
  OCCUPANCY(large_cluster, 16, 4, 256);
  OCCUPANCY(large_cluster, 16, 16, 128);
}

int main() {
  char* memory;
  cudaMalloc(&memory, 1 << 20);
  ask_about_maps(memory);
  ask_about_clusters(reinterpret_cast<unsigned*>(memory));
  cudaFree(memory);
}
