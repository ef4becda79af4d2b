// Programs that synchronise through cooperative groups and libcu++.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "../case.cuh"

namespace cg = cooperative_groups;

// case: tiles_of_several_sizes
template <int kSize>
__device__ int count_tile() {
  __shared__ int staged[128];
  const auto tile = cg::tiled_partition<kSize>(cg::this_thread_block());
  staged[threadIdx.x] = 1;
  tile.sync();
  return cg::reduce(tile, staged[threadIdx.x ^ (kSize - 1)], cg::plus<int>());
}
__global__ void count_tiles(int* out) { out[thread_index()] = count_tile<4>() + count_tile<32>() + count_tile<64>(); }
CASE(tiles_of_several_sizes) {
  Array<int> out(256);
  count_tiles<<<2, 128>>>(out);
  EXPECT_EACH(out, value == 100);
}

// case: coalesced_threads_reserve_together
__global__ void reserve(const float* in, int* count, float* out) {
  const float value = in[thread_index()];
  if (value == 0) return;
  const cg::coalesced_group active = cg::coalesced_threads();
  const int rank = cg::exclusive_scan(active, 1);
  const float sum = cg::reduce(cg::labeled_partition(active, int(value)), value, cg::plus<float>());
  const int base = active.thread_rank() == 0 ? atomicAdd(count, active.size()) : 0;
  out[active.shfl(base, 0) + rank] = sum;
}
CASE(coalesced_threads_reserve_together) {
  Array<float> in(90, AT_I(i % 3)), out(90);
  reserve<<<2, 45>>>(in, zeros<int>(1), out);
  EXPECT_EACH(out, i >= 60 || value >= 1);
}

// case: grid_synchronises_in_a_loop
__global__ void rotate(int* data) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < 4; ++round) {
    const int next = data[(grid.thread_rank() + 100) % grid.size()];
    grid.sync();
    data[grid.thread_rank()] = next;
    grid.sync();
  }
}
CASE(grid_synchronises_in_a_loop) {
  Array<int> data(12 * 96, AT_I(i));
  int* pointer = data;
  void* arguments[] = {&pointer};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 12, 96, arguments);
  EXPECT_EACH(data, value == (i + 400) % (12 * 96));
}

// case: release_and_acquire_along_a_chain
using DeviceAtomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
__global__ void pass_along(int* turn, int* total) {
  DeviceAtomic current(*turn);
  while (current.load(cuda::memory_order_acquire) != blockIdx.x) continue;
  *total += 1;
  current.store(blockIdx.x + 1, cuda::memory_order_release);
}
CASE(release_and_acquire_along_a_chain) {
  const auto total = zeros<int>(1);
  pass_along<<<40, 1>>>(zeros<int>(1), total);
  EXPECT(total.first() == 40);
}

// case: last_owner_of_a_reference_count
__global__ void drop_reference(int* owners, int* parts, int* total) {
  parts[thread_index()] = 1;
  if (DeviceAtomic(*owners).fetch_sub(1, cuda::memory_order_release) != 1) return;
  cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
  for (int i = 0; i < thread_count(); ++i) *total += parts[i];
}
CASE(last_owner_of_a_reference_count) {
  const auto total = zeros<int>(1);
  drop_reference<<<4, 50>>>(Array<int>(1, AT_I(200)), Array<int>(200), total);
  EXPECT(total.first() == 200);
}

// case: semaphore_as_a_mutex
__device__ cuda::binary_semaphore<cuda::thread_scope_device> turnstile(1);
__global__ void add_in_turn(int* total) {
  turnstile.acquire();
  *total += 1;
  turnstile.release();
}
CASE(semaphore_as_a_mutex) {
  const auto total = zeros<int>(1);
  add_in_turn<<<3, 8>>>(total);
  EXPECT(total.first() == 24);
}

// case: atomics_of_floats_and_bytes
__global__ void update_narrow(float* largest, uint8_t* bytes) {
  cuda::atomic_ref<float, cuda::thread_scope_device>(*largest).fetch_max(thread_index());
  cuda::atomic_ref<uint8_t, cuda::thread_scope_device>(bytes[thread_index() % 8]).fetch_add(1);
}
CASE(atomics_of_floats_and_bytes) {
  const auto largest = zeros<float>(1);
  const auto bytes = zeros<uint8_t>(8);
  update_narrow<<<2, 64>>>(largest, bytes);
  EXPECT(largest.first() == 127);
  EXPECT_EACH(bytes, value == 16);
}

// case: work_between_arriving_and_waiting
#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void split_barrier(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int staged[2][64];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  int value = threadIdx.x;
  for (int round = 0; round < 5; ++round) {
    staged[round % 2][threadIdx.x] = value;
    auto token = barrier.arrive();
    out[threadIdx.x] = round;
    barrier.wait(std::move(token));
    value = staged[round % 2][63 - threadIdx.x];
  }
  out[threadIdx.x] = value;
}
CASE(work_between_arriving_and_waiting) {
  Array<int> out(64);
  split_barrier<<<1, 64>>>(out);
  EXPECT_EACH(out, value == 63 - i);
}

// case: barrier_for_odd_and_for_even_lanes
__global__ void exchange_by_parity(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barriers[2];
  __shared__ int values[64];
  if (threadIdx.x < 2) init(&barriers[threadIdx.x], 32);
  __syncthreads();
  values[threadIdx.x] = threadIdx.x;
  barriers[threadIdx.x % 2].arrive_and_wait();
  out[threadIdx.x] = values[threadIdx.x ^ 34];
}
CASE(barrier_for_odd_and_for_even_lanes) {
  Array<int> out(64);
  exchange_by_parity<<<1, 64>>>(out);
  EXPECT_EACH(out, value == (i ^ 34));
}

// case: pipeline_of_two_stages
__global__ void sum_piped(const int* in, int tiles, int* out) {
  __shared__ int stages[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int tile = 0, fetched = 0; tile < tiles; ++tile) {
    for (; fetched < min(tiles, tile + 2); ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + fetched * 64, sizeof(stages[0]), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += stages[tile % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}
CASE(pipeline_of_two_stages) {
  Array<int> in(5 * 64, AT_I(i / 64)), out(64);
  sum_piped<<<1, 64>>>(in, 5, out);
  EXPECT_EACH(out, value == 10);
}

// case: block_copies_and_waits
__global__ void mirror_copied(const int* in, int n, int* out) {
  __shared__ int tile[64];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in, n * sizeof(int));
  cg::wait(block);
  if (threadIdx.x < n) out[threadIdx.x] = tile[n - 1 - threadIdx.x];
}
CASE(block_copies_and_waits) {
  Array<int> in(51, AT_I(i)), out(51);
  mirror_copied<<<1, 64>>>(in, 51, out);
  EXPECT_EACH(out, value == 50 - i);
}

CASES_MAIN
