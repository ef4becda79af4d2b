// The help of each race names the change that -DFIXED makes, and no change that would leave the race.
#include "../case.cuh"

// case: lanes
__global__ void swap_in_warp(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;  // fault: race
  if (kFixed) __syncwarp();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}
// says: put __syncwarp()
CASE(lanes) { swap_in_warp<<<1, 32>>>(Array<int>(32)); }

// case: lanes_and_warps
__global__ void shift_in_block(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;  // fault: race
  if (kFixed) __syncthreads();
  out[threadIdx.x] = tile[(threadIdx.x + 1) % 64];
}
// says: put __syncthreads()
// never: __syncwarp
CASE(lanes_and_warps) { shift_in_block<<<1, 64>>>(Array<int>(64)); }

// case: lanes_warps_and_blocks
__global__ void shift_in_grid(const int* in, int* out) {
  out[thread_index()] = in[(thread_index() + 1) % 128] + 1;  // fault: race
}
// says: second buffer
// never: __sync
CASE(lanes_warps_and_blocks) {
  const auto data = zeros<int>(128), second = zeros<int>(128);
  shift_in_grid<<<2, 64>>>(data, kFixed ? second : data);
}

// case: one_element_for_all
__global__ void add_up(int* total) {
  if (kFixed) atomicAdd(total, threadIdx.x);
  if (!kFixed) *total += threadIdx.x;  // fault: race
}
// says: use an atomic
// never: __sync
CASE(one_element_for_all) { add_up<<<1, 64>>>(zeros<int>(1)); }

// case: no_fence_before_the_flag
__device__ void await(int* flag) {
  while (atomicAdd(flag, 0) == 0) continue;
}
__global__ void send_unfenced(int* message, int* flag) {
  if (blockIdx.x == 1) await(flag), __threadfence();
  *message += 1;  // fault: race
  if (kFixed) __threadfence();
  atomicExch(flag, 1);
}
// says: __threadfence() before the flag is raised
CASE(no_fence_before_the_flag) { send_unfenced<<<2, 1>>>(zeros<int>(1), zeros<int>(1)); }

// case: fence_of_one_block
__global__ void send_narrowly(int* message, int* flag) {
  if (blockIdx.x == 1) await(flag), __threadfence();
  *message += 1;  // fault: race
  kFixed ? __threadfence() : __threadfence_block();
  atomicExch(flag, 1);
}
// says: __threadfence_block() orders nothing for another block
CASE(fence_of_one_block) { send_narrowly<<<2, 1>>>(zeros<int>(1), zeros<int>(1)); }

// case: no_fence_after_the_wait
__global__ void receive_unfenced(int* message, int* flag) {
  if (blockIdx.x == 1) await(flag);
  if (kFixed) __threadfence();
  *message += 1;  // fault: race
  __threadfence();
  atomicExch(flag, 1);
}
// says: put __threadfence() after the wait
CASE(no_fence_after_the_wait) { receive_unfenced<<<2, 1>>>(zeros<int>(1), zeros<int>(1)); }

// case: atomic_of_one_block
__global__ void count_narrowly(int* count) { kFixed ? atomicAdd(count, 1) : atomicAdd_block(count, 1); }  // fault: race
// says: device-wide form
CASE(atomic_of_one_block) { count_narrowly<<<2, 1>>>(zeros<int>(1)); }

CASES_MAIN
