// Each rule of src/checks/exemptions.cpp from both sides. Where one case has both, the rule applies with -DFIXED. The
// side on which the two rules for libraries apply is in correct/libraries.cu and programs/thrust_in_place.cu, and
// asynchronous.cu has `pending-operation`.
#include "../case.cuh"

// case: broken_barrier_excuses_races_in_its_block
__global__ void mirror(int* out, int blocks_meet) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  if (kFixed || threadIdx.x < 32) __syncthreads();  // fault: barrier-divergence
  out[blocks_meet ? threadIdx.x : thread_index()] = tile[63 - threadIdx.x] + blockIdx.x;
}
CASE(broken_barrier_excuses_races_in_its_block) { mirror<<<2, 64>>>(zeros<int>(128), 0); }

// case: broken_barrier_does_not_excuse_races_between_blocks
__global__ void overwrite(int* out) {
  if (kFixed || threadIdx.x < 32) __syncthreads();              // warpwise: ignore barrier-divergence
  out[kFixed ? thread_index() : threadIdx.x] = 1 + blockIdx.x;  // fault: race
}
CASE(broken_barrier_does_not_excuse_races_between_blocks) { overwrite<<<2, 64>>>(zeros<int>(128)); }

// case: unused_load
__global__ void increment_with_a_spare_warp(int* x, int* copy, int first_copier) {
  int value;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(x + blockIdx.x * 32 + lane_index()));  // fault: race
  if (threadIdx.x < 32) x[blockIdx.x * 32 + threadIdx.x] = value + 1;
  if (thread_index() >= first_copier) copy[lane_index()] = value;
}
CASE(unused_load) {
  const auto x = zeros<int>(64);
  increment_with_a_spare_warp<<<2, 64>>>(x, zeros<int>(32), kFixed ? 128 : 96);
  EXPECT_EACH(x, value == 1);
}

// case: unused_load_through_a_branch_that_only_computes
__global__ void squash_with_a_spare_warp(float* x, float* copy, int first_copier) {
  float value;
  asm volatile("ld.global.f32 %0, [%1];" : "=f"(value) : "l"(x + lane_index()));  // fault: race
  float squashed = 1;
  if (value < 9) asm volatile("mov.f32 %0, 0.5;" : "=f"(squashed));
  if (threadIdx.x < 32) x[threadIdx.x] = squashed;
  if (threadIdx.x >= first_copier) copy[lane_index()] = squashed;
}
CASE(unused_load_through_a_branch_that_only_computes) {
  const auto x = zeros<float>(32);
  squash_with_a_spare_warp<<<1, 64>>>(x, zeros<float>(32), kFixed ? 64 : 32);
  EXPECT_EACH(x, value == 0.5f);
}

// case: unused_load_in_butterflies_of_spare_lanes
__global__ void centre_with_spare_lanes(int* x, int* copy, int copier) {
  int value;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(x + threadIdx.x % 2));  // fault: race
  const int other = __shfl_xor_sync(kAllLanes, value, 1);
  if (threadIdx.x < 2) x[threadIdx.x] = value - other + 1;
  if (threadIdx.x == copier) *copy = other;
}
CASE(unused_load_in_butterflies_of_spare_lanes) {
  const auto x = zeros<int>(2);
  centre_with_spare_lanes<<<1, 64>>>(x, zeros<int>(1), kFixed ? 0 : 33);
  EXPECT_EACH(x, value == 1);
}

// case: unused_load_is_not_one_that_skips_a_store
__global__ void report_large_values(int* x, int* large) {
  const int value = x[lane_index()];  // fault: race
  if (kFixed) __syncthreads();
  if (threadIdx.x < 32) x[threadIdx.x] = 1;
  if (value > 9) large[threadIdx.x] = 1;
}
CASE(unused_load_is_not_one_that_skips_a_store) { report_large_values<<<1, 64>>>(zeros<int>(32), zeros<int>(64)); }

// case: last_ticket
__global__ void reset_counter(unsigned* counter, unsigned* tickets) {
  const unsigned ticket = tickets[blockIdx.x] = atomicAdd(counter, 1);
  if ((kFixed ? ticket : blockIdx.x) == gridDim.x - 1) *counter = 0;  // fault: race
}
// says: drew the last ticket
CASE(last_ticket) { reset_counter<<<4, 1>>>(zeros<unsigned>(1), zeros<unsigned>(4)); }

// case: volatile_flag
__global__ void announce(volatile int* word, int* heard) {
  if (blockIdx.x < 2) *word = 1 + blockIdx.x;  // fault: race
  if (blockIdx.x == 2 && kFixed && *word != 0) *heard = 1;
}
// says: warning[race]
CASE(volatile_flag) { announce<<<3, 1>>>(zeros<int>(1), zeros<int>(1)); }

// case: library_race_is_not_for_the_programs_own_code
__global__ void overwrite_after_a_poll(int* tiles, volatile int* totals) {
  const int seen = tiles[1 - blockIdx.x];
  if (kFixed) __threadfence();
  totals[blockIdx.x] = seen + 1;
  while (totals[1 - blockIdx.x] == 0) continue;
  if (kFixed) __threadfence();
  tiles[blockIdx.x] = 5;  // fault: race
}
CASE(library_race_is_not_for_the_programs_own_code) { overwrite_after_a_poll<<<2, 1>>>(zeros<int>(2), zeros<int>(2)); }

// case: equal_stores
__global__ void mark(int* found, int step) { *found = 1 + step * thread_index(); }
// says: `equal-stores`
CASE(equal_stores) { mark<<<2, 64>>>(zeros<int>(1), 0); }

// case: unequal_stores
__global__ void mark_by_block(int* found) { found[kFixed ? blockIdx.x : 0] = blockIdx.x; }  // fault: race
CASE(unequal_stores) { mark_by_block<<<2, 64>>>(zeros<int>(2)); }

// case: bad_read
__global__ void double_next(const int* in, int* out) {
  out[threadIdx.x] = 3 * in[threadIdx.x + !kFixed];  // fault: out-of-bounds
}
CASE(bad_read) {
  Array<int> out(32);
  double_next<<<1, 32>>>(zeros<int>(32), out);
  out.download();
}

// case: excused_read
__global__ void pass_between_warps(int* slots, int* out) {
  if (threadIdx.x >= 32) slots[lane_index()] = 1;
  if (kFixed) __syncthreads();
  if (threadIdx.x < 32) out[threadIdx.x] = 3 * slots[threadIdx.x];  // fault: race
}
CASE(excused_read) {
  Array<int> out(32);
  pass_between_warps<<<1, 64>>>(Array<int>(32), out);
  out.download();
}

// case: excuse_covers_only_the_bytes_that_raced
__global__ void count_and_read(int* data, int* out) {
  if (!kFixed) ++data[0];                         // warpwise: ignore race
  out[threadIdx.x] = 3 * data[32 + threadIdx.x];  // fault: uninitialized
}
CASE(excuse_covers_only_the_bytes_that_raced) {
  Array<int> data(96), out(64);
  cudaMemset(data, 0, kFixed ? 96 * sizeof(int) : sizeof(int));
  count_and_read<<<1, 64>>>(data, out);
  out.download();
}

// case: library_tile_is_not_for_the_programs_own_tiles
__global__ void count_in_tile(int n, int* count) {
  __shared__ int tile[32];
  if (threadIdx.x < n) tile[threadIdx.x] = 1;
  __syncthreads();
  if (tile[31 - threadIdx.x] > 0) atomicAdd(count, 1);  // fault: uninitialized
}
CASE(library_tile_is_not_for_the_programs_own_tiles) { count_in_tile<<<1, 32>>>(kFixed ? 32 : 20, zeros<int>(1)); }

// case: updated_padding
__global__ void triple(int* x) { x[thread_index()] *= 3; }  // fault: uninitialized
CASE(updated_padding) {
  Array<int> x(128);
  cudaMemset(x, 0, kFixed ? 100 * sizeof(int) : 100);
  triple<<<1, 128>>>(x);
}

// case: excused_hole
__global__ void fill_shifted(int* out) { out[threadIdx.x + !kFixed] = 1; }  // fault: out-of-bounds
CASE(excused_hole) {
  Array<int> out(32);
  fill_shifted<<<1, 32>>>(out);
  out.download();
}

// case: excused_hole_ends_when_the_buffer_is_used_again
__global__ void overrun(int* out) { out[kFixed ? 0 : 64] = 1; }  // warpwise: ignore out-of-bounds
__global__ void fill(int* out, int n) {
  if (thread_index() < n) out[thread_index()] = 1;
}
CASE(excused_hole_ends_when_the_buffer_is_used_again) {
  Array<int> out(64);
  overrun<<<1, 1>>>(out);
  fill<<<kFixed ? 2 : 1, 32>>>(out, 64);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: struct_padding
struct alignas(8) Padded {
  int value;
};
__global__ void set_members(Padded* out) { out[threadIdx.x].value = 1; }
// says: `struct-padding`
CASE(struct_padding) {
  Array<Padded> out(32);
  set_members<<<1, 32>>>(out);
  out.download();
}

// case: struct_padding_is_not_for_plain_numbers
__global__ void set_every_other(int* out) { out[threadIdx.x * (kFixed ? 1 : 2)] = 1; }
CASE(struct_padding_is_not_for_plain_numbers) {
  Array<int> out(kFixed ? 32 : 64);
  set_every_other<<<1, 32>>>(out);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: row_padding
__global__ void fill_rows(int* out, int width, int pitch) {
  if (threadIdx.x < width) out[blockIdx.x * pitch + threadIdx.x] = 1;
}
// says: `row-padding`
CASE(row_padding) {
  Array<int> out(8 * 64);
  fill_rows<<<8, 64>>>(out, 50, 64);
  out.download();
}

// case: row_padding_is_not_for_rows_that_threads_ran_short_of
CASE(row_padding_is_not_for_rows_that_threads_ran_short_of) {
  Array<int> out(8 * 64);
  fill_rows<<<8, kFixed ? 64 : 32>>>(out, 64, 64);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: filled_by_data
__global__ void keep_odd(const int* in, int* out) {
  if (in[threadIdx.x] % 2 == 1) out[threadIdx.x / 2] = 1;
}
// says: `filled-by-data`
CASE(filled_by_data) {
  Array<int> out(32);
  keep_odd<<<1, 32>>>(Array<int>(32, AT_I(i)), out);
  out.download();
}

// case: filled_by_index
__global__ void list_divisors(int* lists) {
  for (int divisor = 1, found = 0; divisor <= threadIdx.x + 1; ++divisor) {
    if ((threadIdx.x + 1) % divisor == 0) lists[16 * threadIdx.x + found++] = divisor;
  }
}
// says: `filled-by-index`
CASE(filled_by_index) {
  Array<int> list(1000), lists(32 * 16);
  fill<<<3, 32>>>(list, 70);
  list_divisors<<<1, 32>>>(lists);
  EXPECT_EACH(list, i >= 70 || value == 1);
  EXPECT_EACH(lists, i % 16 != 0 || value == 1);
}

// case: filled_by_neither_but_given_the_width_for_the_area
CASE(filled_by_neither_but_given_the_width_for_the_area) {
  Array<int> out(20 * 20);
  fill<<<13, 32>>>(out, kFixed ? 20 * 20 : 20);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: fed_non_finite
__global__ void subtract_first(const float* in, float* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x] - in[0];  // fault: nan
}
CASE(fed_non_finite) {
  Array<float> out(32);
  subtract_first<<<1, 32>>>(Array<float>(32, AT_I(i > 0 ? i : kFixed ? INFINITY : -INFINITY)), out);
  out.download();
}

CASES_MAIN
