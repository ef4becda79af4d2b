// Programs that use warp collectives and block barriers rightly, though not every thread goes the same way.
#include "../case.cuh"

// case: ragged_warp_with_a_ballot_mask
__global__ void sum_ragged(const int* in, int n, int* total) {
  const unsigned mask = __ballot_sync(kAllLanes, thread_index() < n);
  if (thread_index() >= n) return;
  int sum = in[thread_index()];
  for (int step = 16; step > 0; step /= 2) {
    const int other = __shfl_down_sync(mask, sum, step);
    if (lane_index() + step < __popc(mask)) sum += other;
  }
  if (lane_index() == 0) atomicAdd(total, sum);
}
CASE(ragged_warp_with_a_ballot_mask) {
  Array<int> in(77, AT_I(1));
  const auto total = zeros<int>(1);
  sum_ragged<<<1, 96>>>(in, 77, total);
  EXPECT(total.first() == 77);
}

// case: eight_lanes_reduce_and_only_the_first_counts
__global__ void sum_eight(const int* in, int* out) {
  if (threadIdx.x >= 8) return;
  int sum = in[threadIdx.x];
  for (int step = 4; step > 0; step /= 2) sum += __shfl_down_sync(0xff, sum, step);
  if (threadIdx.x == 0) *out = sum;
}
CASE(eight_lanes_reduce_and_only_the_first_counts) {
  Array<int> in(8, AT_I(i)), out(1);
  sum_eight<<<1, 32>>>(in, out);
  EXPECT(out.first() == 28);
}

// case: full_mask_in_a_block_of_forty
__global__ void scan_lanes(int* out) {
  int sum = 1;
  for (int step = 1; step < 32; step *= 2) {
    const int left = __shfl_up_sync(kAllLanes, sum, step);
    if (lane_index() >= step) sum += left;
  }
  __syncwarp();
  out[threadIdx.x] = sum + __all_sync(kAllLanes, sum > 0);
}
CASE(full_mask_in_a_block_of_forty) {
  Array<int> out(40);
  scan_lanes<<<1, 40>>>(out);
  EXPECT_EACH(out, value == i % 32 + 2);
}

// case: full_mask_after_some_lanes_returned
__global__ void share_first(const int* in, int n, int* out) {
  if (threadIdx.x >= n) return;
  out[threadIdx.x] = __shfl_sync(kAllLanes, in[threadIdx.x], 0);
  __syncwarp();
}
CASE(full_mask_after_some_lanes_returned) {
  Array<int> in(50, AT_I(i)), out(50);
  share_first<<<1, 64>>>(in, 50, out);
  EXPECT_EACH(out, value == i / 32 * 32);
}

// case: one_shuffle_in_each_branch
__global__ void swap_across_branches(int* out) {
  if (threadIdx.x % 2 == 0) {
    out[threadIdx.x] = __shfl_xor_sync(kAllLanes, threadIdx.x * 3, 1);
    __syncwarp();
  } else {
    atomicAdd(&out[threadIdx.x], __shfl_xor_sync(kAllLanes, threadIdx.x * 5, 1));
    __syncwarp();
  }
}
CASE(one_shuffle_in_each_branch) {
  const auto out = zeros<int>(32);
  swap_across_branches<<<1, 32>>>(out);
  EXPECT_EACH(out, value == (i ^ 1) * (i % 2 == 0 ? 5 : 3));
}

// case: groups_of_eight_loop_for_different_lengths
__global__ void sum_rows(const int* lengths, int* out) {
  const unsigned group = 0xffu << (lane_index() & 24);
  int total = 0;
  for (int k = 0; k < lengths[threadIdx.x / 8]; ++k) {
    int sum = 1;
    for (int step = 4; step > 0; step /= 2) sum += __shfl_xor_sync(group, sum, step, 8);
    total += sum;
  }
  out[threadIdx.x] = total;
}
CASE(groups_of_eight_loop_for_different_lengths) {
  Array<int> lengths(8, AT_I(i)), out(64);
  sum_rows<<<1, 64>>>(lengths, out);
  EXPECT_EACH(out, value == i / 8 * 8);
}

// case: atomics_aggregated_by_key
__global__ void count_keys(const int* keys, int* counts) {
  const int key = keys[thread_index()];
  if (key == 0) return;
  const unsigned peers = __match_any_sync(__activemask(), key);
  const int leader = __ffs(peers) - 1;
  int before = lane_index() == leader ? atomicAdd(&counts[key], __popc(peers)) : 0;
  before = __shfl_sync(peers, before, leader);
  if (before < 0) counts[0] = 1;
}
CASE(atomics_aggregated_by_key) {
  Array<int> keys(120, AT_I(i % 5));
  const auto counts = zeros<int>(5);
  count_keys<<<2, 60>>>(keys, counts);
  EXPECT_EACH(counts, value == (i == 0 ? 0 : 24));
}

// case: mask_shrinks_as_lanes_finish
__global__ void count_company(int* out) {
  int company = 0;
  unsigned mask = kAllLanes;
  for (int k = 0;; ++k) {
    const bool goes_on = k < threadIdx.x;
    mask = __ballot_sync(mask, goes_on);
    if (!goes_on) break;
    company += __reduce_max_sync(mask, 1);
  }
  __syncwarp();
  out[threadIdx.x] = company;
}
CASE(mask_shrinks_as_lanes_finish) {
  Array<int> out(32);
  count_company<<<1, 32>>>(out);
  EXPECT_EACH(out, value == i);
}

// case: lanes_rejoin_after_a_long_detour
__global__ void detour(int trips, unsigned* out) {
  unsigned x = 1;
  if (threadIdx.x % 32 == 3) {
    for (int k = 0; k < trips; ++k) x = x * x + 2 * k;
  }
  x = __shfl_sync(kAllLanes, x, 3);
  __syncthreads();
  out[threadIdx.x] = x % 2;
}
CASE(lanes_rejoin_after_a_long_detour) {
  Array<unsigned> out(64);
  detour<<<1, 64>>>(200000, out);
  EXPECT_EACH(out, value == 1);
}

// case: barriers_in_rounds_of_uneven_work
__global__ void uneven_rounds(const int* trips, unsigned* out) {
  __shared__ unsigned latest[64];
  unsigned x = 1;
  for (int round = 0; round < 4; ++round) {
    for (int k = 0; k < trips[(threadIdx.x + round) % 64]; ++k) {
      if (x == 0) break;
      x = x * x + 2 * k;
    }
    latest[threadIdx.x] = x;
    __syncthreads();
    x = latest[63 - threadIdx.x];
    __syncthreads();
  }
  out[threadIdx.x] = x % 2;
}
CASE(barriers_in_rounds_of_uneven_work) {
  Array<int> trips(64, AT_I(i % 9 == 0 ? 30000 : i));
  Array<unsigned> out(64);
  uneven_rounds<<<1, 64>>>(trips, out);
  EXPECT_EACH(out, value == 1);
}

// case: whole_blocks_return_or_skip_the_barrier
__global__ void some_blocks(const int* modes, int* out) {
  __shared__ int staged[64];
  const int mode = modes[blockIdx.x];
  if (mode == 0) return;
  staged[threadIdx.x] = threadIdx.x;
  if (mode == 1) __syncthreads();
  out[thread_index()] = staged[mode == 1 ? 63 - threadIdx.x : threadIdx.x];
}
CASE(whole_blocks_return_or_skip_the_barrier) {
  Array<int> modes(3, AT_I(i));
  const auto out = zeros<int>(192);
  some_blocks<<<3, 64>>>(modes, out);
  EXPECT_EACH(out, value == (i < 64 ? 0 : i < 128 ? 127 - i : i - 128));
}

// case: loop_ends_when_no_thread_changed
__global__ void spread_maximum(int* data) {
  __shared__ int values[64];
  values[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  for (bool changed = true; __syncthreads_or(changed);) {
    const int next = max(values[threadIdx.x], values[(threadIdx.x + 1) % 64]);
    changed = next != values[threadIdx.x];
    __syncthreads();
    if (changed) values[threadIdx.x] = next;
  }
  data[threadIdx.x] = values[threadIdx.x];
}
CASE(loop_ends_when_no_thread_changed) {
  Array<int> data(64, AT_I(i));
  spread_maximum<<<1, 64>>>(data);
  EXPECT_EACH(data, value == 63);
}

// case: same_condition_on_both_sides_of_a_barrier
__global__ void guarded_twice(const int* in, int n, int* out) {
  __shared__ int staged[64];
  const bool inside = threadIdx.x < n;
  if (inside) staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (!inside) return;
  out[threadIdx.x] = staged[n - 1 - threadIdx.x];
}
CASE(same_condition_on_both_sides_of_a_barrier) {
  Array<int> in(45, AT_I(i)), out(45);
  guarded_twice<<<1, 64>>>(in, 45, out);
  EXPECT_EACH(out, value == 44 - i);
}

// case: barrier_in_a_function_called_from_two_places
__device__ __noinline__ int from_the_mirror(int value) {
  __shared__ int staged[64];
  __syncthreads();
  staged[threadIdx.x] = value;
  __syncthreads();
  return staged[63 - threadIdx.x];
}
__global__ void mirror_twice(int* out) { out[threadIdx.x] = from_the_mirror(from_the_mirror(threadIdx.x) + 1); }
CASE(barrier_in_a_function_called_from_two_places) {
  Array<int> out(64);
  mirror_twice<<<1, 64>>>(out);
  EXPECT_EACH(out, value == i + 1);
}

// case: last_warp_finishes_a_reduction
__global__ void finish_in_a_warp(const int* in, int* out) {
  __shared__ volatile int sums[64];
  const int t = threadIdx.x;
  sums[t] = in[t];
  __syncthreads();
  if (t >= 32) return;
  int sum = sums[t];
  for (int half = 32; half > 0; half /= 2) {
    sum += sums[t + half];
    __syncwarp();
    sums[t] = sum;
    __syncwarp();
  }
  if (t == 0) *out = sum;
}
CASE(last_warp_finishes_a_reduction) {
  Array<int> in(64, AT_I(1)), out(1);
  finish_in_a_warp<<<1, 64>>>(in, out);
  EXPECT(out.first() == 64);
}

// case: order_passed_along_by_pairs_of_lanes
__global__ void relay(int* out) {
  __shared__ int baton;
  if (threadIdx.x == 0) baton = 0;
  for (int lane = 0; lane < 31; ++lane) {
    if (threadIdx.x == lane) ++baton;
    if (threadIdx.x == lane || threadIdx.x == lane + 1) __syncwarp(3u << lane);
  }
  if (threadIdx.x == 31) *out = baton;
}
CASE(order_passed_along_by_pairs_of_lanes) {
  Array<int> out(1);
  relay<<<1, 32>>>(out);
  EXPECT(out.first() == 31);
}

// case: named_barriers_between_producer_and_consumer
__global__ void pipe_rounds(int* out) {
  __shared__ int box[32];
  int sum = 0;
  for (int round = 0; round < 5; ++round) {
    if (threadIdx.x < 32) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      box[threadIdx.x] = round;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      sum += box[63 - threadIdx.x];
      if (round < 4) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  if (threadIdx.x >= 32) out[threadIdx.x - 32] = sum;
}
CASE(named_barriers_between_producer_and_consumer) {
  Array<int> out(32);
  pipe_rounds<<<1, 64>>>(out);
  EXPECT_EACH(out, value == 10);
}

// case: two_teams_with_a_barrier_each
__global__ void teams(int* out) {
  __shared__ int staged[128];
  const int team = threadIdx.x / 64;
  if (team == 2) return;
  int value = threadIdx.x;
  for (int round = 0; round <= 2 * team; ++round) {
    staged[threadIdx.x] = value;
    asm volatile("bar.sync %0, 64;" ::"r"(team + 1) : "memory");
    value = staged[threadIdx.x ^ 63];
    asm volatile("bar.sync %0, 64;" ::"r"(team + 1) : "memory");
  }
  out[threadIdx.x] = value;
}
CASE(two_teams_with_a_barrier_each) {
  Array<int> out(128);
  teams<<<1, 192>>>(out);
  EXPECT_EACH(out, value == (i ^ 63));
}

CASES_MAIN
