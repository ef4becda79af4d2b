// Host memory that nothing set, pools that the program declares, and blocks of the device heap that are used again.
// clang-format off
#include <nvtx3/nvToolsExtMem.h>

#include <cstdlib>

#include "host_case.cuh"

// case: pinned_buffer_filled_in_part
// says: the host uploaded them without setting them
__global__ void count_odd(const int* values, int* count) {
  if (values[threadIdx.x] % 2 != 0) atomicAdd(count, 1);  // fault: uninitialized
}
CASE(pinned_buffer_filled_in_part) {
  int *staging, *values = zeros();
  cudaMallocHost(&staging, kBytes);
  memset(staging, 0, kFixed ? kBytes : kCount);
  cudaMemcpy(values, staging, kBytes, cudaMemcpyHostToDevice);
  count_odd<<<1, kCount>>>(values, zeros());
}

// case: managed_total_behind_a_pointer
// says: may have found zeros
__global__ void add_to(int** total) { atomicAdd(*total, 1); }  // fault: uninitialized
CASE(managed_total_behind_a_pointer) {
  int** total;
  cudaMallocManaged(&total, sizeof *total);
  cudaMallocManaged(total, sizeof **total);
  if (kFixed) **total = 0;
  add_to<<<1, kCount>>>(total);
  cudaDeviceSynchronize();
  EXPECT(**total == kCount);
}

// case: managed_halves_set_in_turn
CASE(managed_halves_set_in_turn) {
  int *values, *count = zeros();
  cudaMallocManaged(&values, 2 * kBytes);
  for (int* half : {values, values + kCount}) {
    for (int i = 0; i < kCount; ++i) half[i] = i;
    count_odd<<<1, kCount>>>(half, count);
  }
  EXPECT(first_of(count) == kCount);
}

// case: unused_fields_go_there_and_back
struct Item {
  int value;
  char name[28];
};
__global__ void increment(Item* items) { ++items[threadIdx.x].value; }
CASE(unused_fields_go_there_and_back) {
  Item *items = new Item[kCount], *back = new Item[kCount], *device;
  for (int i = 0; i < kCount; ++i) items[i].value = i;
  cudaMalloc(&device, kCount * sizeof(Item));
  cudaMemcpy(device, items, kCount * sizeof(Item), cudaMemcpyHostToDevice);
  increment<<<1, kCount>>>(device);
  cudaMemcpy(back, device, kCount * sizeof(Item), cudaMemcpyDeviceToHost);
  EXPECT(back[9].value == 10 && memcmp(back[9].name, items[9].name, sizeof(Item::name)) == 0);
}

struct Pool {
  Pool() {
    const nvtxMemVirtualRangeDesc_t range{4 * kBytes, base};
    const nvtxMemHeapDesc_t pool{NVTX_EXT_COMPATID_MEM, sizeof pool, 0, NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof range, &range};
    heap = nvtxMemHeapRegister(nullptr, &pool);
  }
  int* take(int index) const {
    const nvtxMemVirtualRangeDesc_t range{kBytes, base + index * kCount};
    const nvtxMemRegionsRegisterBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1, sizeof range, &range};
    nvtxMemRegionsRegister(nullptr, &batch);
    return base + index * kCount;
  }
  static void give_back(int* piece) {
    const nvtxMemRegionRef_t reference{piece};
    const nvtxMemRegionsUnregisterBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof reference, &reference};
    nvtxMemRegionsUnregister(nullptr, &batch);
  }

  int* base = zeros(4 * kBytes);
  nvtxMemHeapHandle_t heap;
};

// case: piece_used_after_it_was_given_back
__global__ void clear(int* piece) { piece[threadIdx.x] = 0; }  // fault: use-after-free
CASE(piece_used_after_it_was_given_back) {
  const Pool pool;
  int* piece = pool.take(1);
  Pool::give_back(piece);
  if (kFixed) piece = pool.take(1);
  clear<<<1, kCount>>>(piece);
}

// case: memset_runs_into_the_next_piece
CASE(memset_runs_into_the_next_piece) {
  const Pool pool;
  int* piece = pool.take(1);
  pool.take(2);
  cudaMemset(piece, 0, kFixed ? kBytes : 2 * kBytes);  // fault: out-of-bounds
}

// case: pool_cleared_and_piece_reached_from_its_end
__global__ void clear_backwards(int* end) { *(end - 1 - threadIdx.x) = 0; }
CASE(pool_cleared_and_piece_reached_from_its_end) {
  const Pool pool;
  int* piece = pool.take(0);
  pool.take(1);
  cudaMemset(pool.base, 0, 4 * kBytes);
  clear_backwards<<<1, kCount>>>(piece + kCount);
}

// case: reused_heap_block_starts_unset
__global__ void borrow(int* out, bool sets) {
  volatile int* scratch = static_cast<int*>(malloc(8));
  if (sets) scratch[1] = 1;
  if (scratch[1] == 1) atomicAdd(out, 1);  // fault: uninitialized
  free(const_cast<int*>(scratch));
}
CASE(reused_heap_block_starts_unset) {
  int* served = zeros();
  for (int turn = 0; turn < 2; ++turn) borrow<<<24, kCount, 0, new_stream()>>>(served, true);
  EXPECT(first_of(served) == 48 * kCount);
  borrow<<<1, 1>>>(served, kFixed);
}
