// Asynchronous copies, barriers in memory and clusters, without the toolkit's large headers.
#pragma once

#include <cuda.h>

#include "case.cuh"

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define SHARED(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))

#define COPY_WORD(to, from) PTX("cp.async.ca.shared.global [%0], [%1], 4;", SHARED(to), "l"(from))
#define COMMIT_COPIES() PTX("cp.async.commit_group;")
#define WAIT_FOR_COPIES(spared) PTX("cp.async.wait_group %0;", "n"(spared))

#define INIT(barrier, count) PTX("mbarrier.init.shared.b64 [%0], %1;", SHARED(barrier), "r"(count))
#define EXPECT_BYTES(barrier, bytes) \
  PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", SHARED(barrier), "r"(int(bytes)))
#define WAIT(barrier, parity)                                                                                      \
  PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }", SHARED(barrier), \
      "r"(parity))
#define COMPLETES "mbarrier::complete_tx::bytes"
#define BULK_LOAD(to, from, bytes, barrier)                                                              \
  PTX("cp.async.bulk.shared::cluster.global." COMPLETES " [%0], [%1], %2, [%3];", SHARED(to), "l"(from), \
      "r"(int(bytes)), SHARED(barrier))
#define TENSOR_LOAD(to, map, x, y, barrier)                                                                   \
  PTX("cp.async.bulk.tensor.2d.shared::cluster.global." COMPLETES " [%0], [%1, {%2, %3}], [%4];", SHARED(to), \
      "l"(map), "r"(x), "r"(y), SHARED(barrier))

#define CLUSTER_SYNC() PTX("barrier.cluster.arrive; barrier.cluster.wait;")

template <class T>
__device__ T* in_block(T* own, unsigned rank) {
  T* other;
  asm("mapa.u64 %0, %1, %2;" : "=l"(other) : "l"(own), "r"(rank));
  return other;
}

// For boxes of 4 rows of 8 in a table of ints.
inline CUtensorMap map_of(int* table, cuuint64_t rows, cuuint64_t columns) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  const cuuint64_t extents[] = {columns, rows}, strides[] = {columns * sizeof(int)};
  const cuuint32_t box[] = {8, 4}, steps[] = {1, 1};
  CUtensorMap map;
  EXPECT(reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, table,
                                                                     extents, strides, box, steps, {}, {}, {},
                                                                     {}) == CUDA_SUCCESS);
  return map;
}
