// Every lane of a warp asks for the same tensor store.
#include <cuda.h>

#include <cstdio>

constexpr unsigned kWords = 32;

__global__ void store(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) unsigned tile[kWords];
  tile[threadIdx.x] = threadIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  asm volatile(
      "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(&map),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile)))
      : "memory");
}

int main() {
  unsigned *words = nullptr, host[kWords];
  cudaMalloc(&words, sizeof host);
  const cuuint64_t extent = kWords, stride = sizeof host;
  const cuuint32_t box = kWords, step = 1;
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, words, &extent, &stride, &box, &step, {}, {}, {}, {});
  store<<<1, kWords>>>(map);
  cudaMemcpy(host, words, sizeof host, cudaMemcpyDeviceToHost);
  printf("%u\n", host[kWords - 1]);
  return cudaFree(words);
}
