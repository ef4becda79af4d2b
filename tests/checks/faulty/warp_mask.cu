#include "../case.cuh"

// case: mask_of_sixteen_bits
__global__ void vote_odd(const int* in, unsigned* out) {
  out[threadIdx.x] = __ballot_sync(kFixed ? kAllLanes : 0xffff, in[threadIdx.x] % 2);  // fault: warp-mask
}
CASE(mask_of_sixteen_bits) {
  Array<int> in(32, AT_I(i));
  Array<unsigned> out(32);
  vote_odd<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == 0xaaaaaaaa);
}

// case: full_mask_inside_a_branch
__global__ void first_of_the_even(const int* in, int* out) {
  int value = in[threadIdx.x];
  const unsigned even = __ballot_sync(kAllLanes, value % 2 == 0);
  if (value % 2 == 0) value = __shfl_sync(kFixed ? even : kAllLanes, value, 0);  // fault: warp-mask
  __syncthreads();
  out[threadIdx.x] = value;
}
CASE(full_mask_inside_a_branch) {
  Array<int> in(64, AT_I(i)), out(64);
  first_of_the_even<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == (i % 2 == 0 ? i / 32 * 32 : i));
}

// case: source_lane_has_returned
__global__ void warp_total(const int* in, int n, int* total) {
  const int i = thread_index();
  if (!kFixed && i >= n) return;
  int sum = i < n ? in[i] : 0;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(kAllLanes, sum, step);  // fault: warp-mask
  if (lane_index() == 0) atomicAdd(total, sum);
}
CASE(source_lane_has_returned) {
  Array<int> in(50, AT_I(1));
  const auto total = zeros<int>(1);
  warp_total<<<1, 64>>>(in, 50, total);
  EXPECT(total.first() == 50);
}

// case: source_lane_beyond_the_block
__global__ void warp_maximum(const int* in, int* out) {
  int largest = in[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) {
    largest = max(largest, __shfl_xor_sync(kAllLanes, largest, step));  // fault: warp-mask
  }
  out[threadIdx.x] = largest;
}
CASE(source_lane_beyond_the_block) {
  const int threads = kFixed ? 32 : 20;
  Array<int> in(threads, AT_I(-1 - i)), out(threads);
  warp_maximum<<<1, threads>>>(in, out);
  EXPECT_EACH(out, value == -1);
}

// case: group_mask_not_shifted
__global__ void sum_eights(int* data) {
  const unsigned group = 0xffu << (kFixed ? threadIdx.x & 24 : 0);
  data[threadIdx.x] = __reduce_add_sync(group, data[threadIdx.x]);  // fault: warp-mask
}
CASE(group_mask_not_shifted) {
  Array<int> data(32, AT_I(1));
  sum_eights<<<1, 32>>>(data);
  EXPECT_EACH(data, value == 8);
}

// case: ragged_loop_with_a_full_mask
__global__ void count_positive(const int* in, int n, int* out) {
  int count = 0;
  for (int i = threadIdx.x; kFixed ? i - int(threadIdx.x) < n : i < n; i += 32) {
    count += __popc(__ballot_sync(kAllLanes, i < n && in[i] > 0));  // fault: warp-mask
  }
  out[threadIdx.x] = __shfl_sync(kAllLanes, count, 0);
}
CASE(ragged_loop_with_a_full_mask) {
  Array<int> in(50, AT_I(1)), out(32);
  count_positive<<<1, 32>>>(in, 50, out);
  EXPECT_EACH(out, value == 50);
}

// case: leader_outside_the_mask
__global__ void reserve_slots(const int* in, int* count, int* out) {
  const unsigned keepers = __ballot_sync(kAllLanes, in[threadIdx.x] % 2 == 1);
  if (in[threadIdx.x] % 2 == 0) return;
  const int leader = __ffs(keepers) - 1;
  int base = lane_index() == leader ? atomicAdd(count, __popc(keepers)) : 0;
  base = __shfl_sync(keepers, base, kFixed ? leader : 0);  // fault: warp-mask
  out[base + __popc(keepers & ((1u << lane_index()) - 1))] = 1;
}
CASE(leader_outside_the_mask) {
  Array<int> in(64, AT_I(i));
  const auto out = zeros<int>(32);
  reserve_slots<<<1, 64>>>(in, zeros<int>(1), out);
  EXPECT_EACH(out, value == 1);
}

CASES_MAIN
