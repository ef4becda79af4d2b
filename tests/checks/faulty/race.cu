#include "../case.cuh"

// case: scan_in_place
__global__ void scan(int* data) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = data[t];
  for (int step = 1; step < 128; step *= 2) {
    __syncthreads();
    const int left = t >= step ? sums[t - step] : 0;
    if (kFixed) __syncthreads();
    sums[t] += left;  // fault: race
  }
  data[t] = sums[t];
}
// says: __syncthreads()
CASE(scan_in_place) {
  Array<int> data(128, AT_I(1));
  scan<<<1, 128>>>(data);
  EXPECT_EACH(data, value == i + 1);
}

// case: broadcast_slot_reused_too_soon
__global__ void add_up_leaders(const int* in, int rounds, int* out) {
  __shared__ int slot;
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    if (threadIdx.x == 0) slot = in[round];  // fault: race
    __syncthreads();
    sum += slot;
    if (kFixed) __syncthreads();
  }
  out[threadIdx.x] = sum;
}
CASE(broadcast_slot_reused_too_soon) {
  Array<int> in(3, AT_I(i + 1)), out(64);
  add_up_leaders<<<1, 64>>>(in, 3, out);
  EXPECT_EACH(out, value == 6);
}

// case: lanes_swap_through_shared_memory
__global__ void swap_neighbours(int* data) {
  __shared__ int staged[32];
  staged[threadIdx.x] = data[threadIdx.x];
  if (kFixed) __syncwarp();
  data[threadIdx.x] = staged[threadIdx.x ^ 1];  // fault: race
}
// says: __syncwarp()
CASE(lanes_swap_through_shared_memory) {
  Array<int> data(32, AT_I(i));
  swap_neighbours<<<1, 32>>>(data);
  EXPECT_EACH(data, value == (i ^ 1));
}

// case: warp_barrier_between_two_warps
__global__ void mirror(int* data) {
  __shared__ int staged[64];
  staged[threadIdx.x] = data[threadIdx.x];
  kFixed ? __syncthreads() : __syncwarp();
  data[threadIdx.x] = staged[63 - threadIdx.x];  // fault: race
}
CASE(warp_barrier_between_two_warps) {
  Array<int> data(64, AT_I(i));
  mirror<<<1, 64>>>(data);
  EXPECT_EACH(data, value == 63 - i);
}

// case: half_warps_synchronise_apart
__global__ void cross_halves(int* data) {
  __shared__ int staged[32];
  staged[threadIdx.x] = data[threadIdx.x];
  __syncwarp(kFixed ? kAllLanes : 0xffffu << (threadIdx.x & 16));
  data[threadIdx.x] = staged[threadIdx.x ^ 16];  // fault: race
}
CASE(half_warps_synchronise_apart) {
  Array<int> data(32, AT_I(i));
  cross_halves<<<1, 32>>>(data);
  EXPECT_EACH(data, value == (i ^ 16));
}

// case: first_thread_clears_the_total
__global__ void clear_and_add(int* total) {
  if (!kFixed && thread_index() == 0) *total = 0;  // fault: race
  __syncthreads();
  atomicAdd(total, 1);
}
CASE(first_thread_clears_the_total) {
  const auto total = zeros<int>(1);
  clear_and_add<<<4, 64>>>(total);
  EXPECT(total.first() == 256);
}

// case: block_barrier_taken_for_a_grid_barrier
__global__ void sum_partials(int* partial, int* total, bool produce, bool consume) {
  if (produce && threadIdx.x == 0) partial[blockIdx.x] = blockIdx.x;
  __syncthreads();
  if (consume && thread_index() == thread_count() - 1) {
    for (int block = 0; block < gridDim.x; ++block) *total += partial[block];  // fault: race
  }
}
CASE(block_barrier_taken_for_a_grid_barrier) {
  const auto partial = zeros<int>(8), total = zeros<int>(1);
  sum_partials<<<8, 32>>>(partial, total, true, !kFixed);
  if (kFixed) sum_partials<<<8, 32>>>(partial, total, false, true);
  EXPECT(total.first() == 28);
}

// case: maximum_by_test_and_set
__global__ void keep_largest(const int* in, int* largest) {
  const int value = in[thread_index()];
  if (kFixed) atomicMax(largest, value);
  if (!kFixed && value > *largest) *largest = value;  // fault: race
}
CASE(maximum_by_test_and_set) {
  Array<int> in(256, AT_I(i));
  const auto largest = zeros<int>(1);
  keep_largest<<<4, 64>>>(in, largest);
  EXPECT(largest.first() == 255);
}

// case: scatter_with_one_duplicate
__global__ void scatter(const int* targets, int* out) {
  out[targets[thread_index()]] = thread_index();  // fault: race
}
CASE(scatter_with_one_duplicate) {
  Array<int> targets(4096, AT_I(!kFixed && i == 4000 ? 17 : i));
  const auto out = zeros<int>(4096);
  scatter<<<16, 256>>>(targets, out);
  EXPECT_EACH(out, value == i);
}

// case: two_lanes_of_one_store
__global__ void halve_index(int* out) {
  if (!kFixed || threadIdx.x % 2 == 0) out[threadIdx.x / 2] = threadIdx.x;  // fault: race
}
CASE(two_lanes_of_one_store) {
  Array<int> out(16);
  halve_index<<<1, 32>>>(out);
  EXPECT_EACH(out, value == 2 * i);
}

// case: neighbouring_bit_fields
struct Flags {
  unsigned ready : 1;
  FixedOr<unsigned, unsigned char> : 0;
  unsigned seen : 1, done : 1;
};
__global__ void raise_flags(Flags* flags) {
  if (threadIdx.x == 0) flags->done = 1;  // fault: race
  if (threadIdx.x == 32 && kFixed) flags->ready = 1;
  if (threadIdx.x == 32 && !kFixed) flags->seen = 1;
}
CASE(neighbouring_bit_fields) { raise_flags<<<1, 64>>>(zeros<Flags>(1)); }

// case: atomic_of_too_narrow_a_scope
__global__ void count_threads(int* total) {
  kFixed ? atomicAdd(total, 1) : atomicAdd_block(total, 1);  // fault: race
}
// says: scope
CASE(atomic_of_too_narrow_a_scope) {
  const auto total = zeros<int>(1);
  count_threads<<<4, 64>>>(total);
  EXPECT(total.first() == 256);
}

// case: fence_of_too_narrow_a_scope
__global__ void hand_over(int* message, int* flag, int* out) {
  if (blockIdx.x == 0) {
    *message = 42;  // fault: race
    kFixed ? __threadfence() : __threadfence_block();
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) continue;
    __threadfence();
    *out = *message;
  }
}
CASE(fence_of_too_narrow_a_scope) {
  const auto message = zeros<int>(1), flag = zeros<int>(1), out = zeros<int>(1);
  hand_over<<<2, 1>>>(message, flag, out);
  EXPECT(out.first() == 42);
}

// case: flag_raised_before_the_message
__global__ void announce(int* message, volatile int* flag, int* out) {
  if (blockIdx.x == 0) {
    if (kFixed) *message = 42;
    __threadfence();
    *flag = 1;
    if (!kFixed) *message = 42;  // fault: race
  } else {
    while (*flag == 0) continue;
    __threadfence();
    *out = *message;
  }
}
CASE(flag_raised_before_the_message) {
  const auto message = zeros<int>(1), flag = zeros<int>(1), out = zeros<int>(1);
  announce<<<2, 1>>>(message, flag, out);
  EXPECT(out.first() == 42);
}

// case: lock_without_fences
__global__ void add_under_lock(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  if (kFixed) __threadfence();
  *total += 1;  // fault: race
  if (kFixed) __threadfence();
  atomicExch(lock, 0);
}
// says: __threadfence()
CASE(lock_without_fences) {
  const auto lock = zeros<int>(1), total = zeros<int>(1);
  add_under_lock<<<8, 1>>>(lock, total);
  EXPECT(total.first() == 8);
}

// case: two_locks_for_one_total
__global__ void add_under_own_lock(int* locks, int* total) {
  int* lock = &locks[kFixed ? 0 : blockIdx.x % 2];
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *total += 1;  // fault: race
  __threadfence();
  atomicExch(lock, 0);
}
CASE(two_locks_for_one_total) {
  const auto locks = zeros<int>(2), total = zeros<int>(1);
  add_under_own_lock<<<8, 1>>>(locks, total);
  EXPECT(total.first() == 8);
}

// case: ticket_taken_before_the_block_has_written
__global__ void last_block_sums(int* partial, unsigned* tickets, int* total) {
  partial[thread_index()] = 1;  // fault: race
  __threadfence();
  if (kFixed) __syncthreads();
  if (threadIdx.x != 0 || atomicAdd(tickets, 1) != gridDim.x - 1) return;
  __threadfence();
  for (int i = 0; i < thread_count(); ++i) *total += partial[i];
}
CASE(ticket_taken_before_the_block_has_written) {
  const auto partial = zeros<int>(256), total = zeros<int>(1);
  last_block_sums<<<4, 64>>>(partial, zeros<unsigned>(1), total);
  EXPECT(total.first() == 256);
}

// case: counter_read_back_after_its_increment
__global__ void append(int* count, int* out) {
  const int slot = atomicAdd(count, 1);
  out[kFixed ? slot : *count - 1] = 1;  // fault: race
}
CASE(counter_read_back_after_its_increment) {
  const auto out = zeros<int>(128);
  append<<<2, 64>>>(zeros<int>(1), out);
  EXPECT_EACH(out, value == 1);
}

// case: transpose_in_place
__global__ void transpose(int* matrix) {
  const int row = blockIdx.x, column = threadIdx.x;
  if (kFixed && column >= row) return;
  const int mine = matrix[row * 32 + column], other = matrix[column * 32 + row];
  matrix[column * 32 + row] = mine;  // fault: race
  if (kFixed) matrix[row * 32 + column] = other;
}
CASE(transpose_in_place) {
  Array<int> matrix(1024, AT_I(i));
  transpose<<<32, 32>>>(matrix);
  EXPECT_EACH(matrix, value == i % 32 * 32 + i / 32);
}

// case: byte_inside_anothers_word
__global__ void patch(unsigned* words) {
  if (blockIdx.x == 0) words[0] = 0x01010101;
  if (blockIdx.x == 1) reinterpret_cast<uint8_t*>(words)[kFixed ? 4 : 3] = 2;  // fault: race
}
CASE(byte_inside_anothers_word) { patch<<<2, 1>>>(zeros<unsigned>(2)); }

// case: all_blocks_share_one_scratch_row
__global__ void mirror_rows(int* rows, int* scratch) {
  int* mine = scratch + (kFixed ? blockIdx.x * 64 : 0);
  mine[threadIdx.x] = rows[thread_index()];  // fault: race
  __syncthreads();
  rows[thread_index()] = mine[63 - threadIdx.x];
}
CASE(all_blocks_share_one_scratch_row) {
  Array<int> rows(256, AT_I(i)), scratch(256);
  mirror_rows<<<4, 64>>>(rows, scratch);
  EXPECT_EACH(rows, value == (i ^ 63));
}

// case: shared_count_cleared_without_a_barrier
__global__ void count_odd(const int* in, int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // fault: race
  if (kFixed) __syncthreads();
  if (in[threadIdx.x] % 2 == 1) atomicAdd(&count, 1);
  __syncthreads();
  if (threadIdx.x == 0) *out = count;
}
CASE(shared_count_cleared_without_a_barrier) {
  Array<int> in(128, AT_I(i)), out(1);
  count_odd<<<1, 128>>>(in, out);
  EXPECT(out.first() == 64);
}

// case: two_dynamic_shared_arrays_alias
__global__ void add_mirrored(const int* a, const int* b, int* out) {
  extern __shared__ int first[], second[];
  int* right = kFixed ? first + 64 : second;
  first[threadIdx.x] = a[threadIdx.x];
  right[63 - threadIdx.x] = b[threadIdx.x];  // fault: race
  __syncthreads();
  out[threadIdx.x] = first[threadIdx.x] + right[threadIdx.x];
}
CASE(two_dynamic_shared_arrays_alias) {
  Array<int> a(64, AT_I(i)), b(64, AT_I(i)), out(64);
  add_mirrored<<<1, 64, 128 * sizeof(int)>>>(a, b, out);
  EXPECT_EACH(out, value == 63);
}

// case: equal_values_are_a_note
__global__ void find_negative(const int* in, int* found) {
  if (in[thread_index()] >= 0) return;
  *found = 1;  // note: race
}
// says: note[race]
CASE(equal_values_are_a_note) {
  Array<int> in(256, AT_I(i % 100 - 1));
  const auto found = zeros<int>(1);
  find_negative<<<4, 64>>>(in, found);
  EXPECT(found.first() == 1);
}

// case: asynchronous_copy_read_by_others_without_a_barrier
__global__ void stage(const int* in, int* out) {
  __shared__ int tile[64];
  const unsigned to = __cvta_generic_to_shared(&tile[threadIdx.x]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + threadIdx.x) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  if (kFixed) __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // fault: race
}
CASE(asynchronous_copy_read_by_others_without_a_barrier) {
  Array<int> in(64, AT_I(i)), out(64);
  stage<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 63 - i);
}

// case: asynchronous_copy_not_awaited
__global__ void stage_early(const int* in, int* out) {
  __shared__ int tile[64];
  const unsigned to = __cvta_generic_to_shared(&tile[threadIdx.x]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + threadIdx.x) : "memory");
  if (kFixed) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x] + 1;  // fault: race|uninitialized
}
CASE(asynchronous_copy_not_awaited) {
  Array<int> in(64, AT_I(i)), out(64);
  stage_early<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 64 - i);
}

// case: one_barrier_missing_for_four_arrays
__global__ void mirror_bodies(float4* bodies) {
  __shared__ float x[64], y[64], z[64], mass[64];
  const int t = threadIdx.x;
  x[t] = bodies[t].x;
  y[t] = bodies[t].y;
  z[t] = bodies[t].z;
  mass[t] = bodies[t].w;
  if (kFixed) __syncthreads();
  bodies[t].x = x[63 - t];
  bodies[t].y = y[63 - t];
  bodies[t].z = z[63 - t];
  bodies[t].w = mass[63 - t];  // fault: race
}
CASE(one_barrier_missing_for_four_arrays) {
  Array<float4> bodies(64, AT_I(float4{0, 0, 0, float(i)}));
  mirror_bodies<<<1, 64>>>(bodies);
  EXPECT_EACH(bodies, value.w == 63 - i);
}

// case: tickets_reset_by_the_block_with_the_last_index
__global__ void draw_and_reset(unsigned* tickets, unsigned* order) {
  if (kFixed || blockIdx.x != gridDim.x - 1) order[blockIdx.x] = atomicAdd(tickets, 1);
  if (kFixed ? order[blockIdx.x] == gridDim.x - 1 : blockIdx.x == gridDim.x - 1) *tickets = 0;  // fault: race
}
CASE(tickets_reset_by_the_block_with_the_last_index) {
  const auto tickets = zeros<unsigned>(1);
  draw_and_reset<<<8, 1>>>(tickets, zeros<unsigned>(8));
  EXPECT(tickets.first() == 0);
}

// case: total_scaled_by_the_thread_with_the_last_index
__global__ void add_and_halve(int* total) {
  atomicAdd(total, 1);
  if (!kFixed && thread_index() == thread_count() - 1) *total /= 2;  // fault: race
}
CASE(total_scaled_by_the_thread_with_the_last_index) { add_and_halve<<<4, 32>>>(zeros<int>(1)); }

CASES_MAIN
