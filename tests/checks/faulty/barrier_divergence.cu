#include "../case.cuh"

// case: barrier_inside_the_trees_condition
__global__ void tree_sum(const int* in, int* out) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = in[t];
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) {
    if (t < half) {
      sums[t] += sums[t + half];
      if (!kFixed) __syncthreads();  // fault: barrier-divergence
    }
    if (kFixed) __syncthreads();
  }
  out[t] = sums[0];
}
CASE(barrier_inside_the_trees_condition) {
  Array<int> in(128, AT_I(1)), out(128);
  tree_sum<<<1, 128>>>(in, out);
  EXPECT_EACH(out, value == 128);
}

// case: loop_with_a_ragged_last_round
__global__ void swap_pairs(const int* in, int n, int* out, int* rounds) {
  __shared__ int tile[64];
  const int t = threadIdx.x;
  int round = 0;
  for (int i = t; kFixed ? i - t < n : i < n; i += 64, ++round) {
    if (i < n) tile[t] = in[i];
    __syncthreads();  // fault: barrier-divergence
    if (i < n) out[i] = tile[t ^ 1];
    __syncthreads();
  }
  rounds[t] = round;
}
CASE(loop_with_a_ragged_last_round) {
  Array<int> in(150, AT_I(i)), out(150), rounds(64);
  swap_pairs<<<1, 64>>>(in, 150, out, rounds);
  EXPECT_EACH(out, value == (i ^ 1));
}

// case: one_barrier_in_each_branch
__global__ void produce_and_consume(int* out) {
  __shared__ int box[32];
  if (threadIdx.x < 32) box[threadIdx.x] = threadIdx.x;
  if (kFixed) __syncthreads();
  if (threadIdx.x < 32) {
    out[threadIdx.x] = threadIdx.x;
    if (!kFixed) __syncthreads();  // fault: barrier-divergence
  } else {
    if (!kFixed) __syncthreads();  // fault: barrier-divergence
    atomicAdd(&out[threadIdx.x], box[threadIdx.x - 32]);
  }
}
CASE(one_barrier_in_each_branch) {
  const auto out = zeros<int>(64);
  produce_and_consume<<<1, 64>>>(out);
  EXPECT_EACH(out, value == i % 32);
}

// case: return_before_a_barrier_is_a_warning
__global__ void rotate(int* data, int n) {
  __shared__ int staged[128];
  const int t = threadIdx.x;
  if (!kFixed && t >= n) return;
  if (t < n) staged[t] = data[t];
  __syncthreads();  // fault: barrier-divergence
  if (t < n) data[t] = staged[(t + 1) % n];
}
// says: warning[barrier-divergence]
CASE(return_before_a_barrier_is_a_warning) {
  Array<int> data(70, AT_I(i));
  rotate<<<1, 128>>>(data, 70);
  EXPECT_EACH(data, value == (i + 1) % 70);
}

// case: helper_with_a_barrier_called_by_some
__device__ __noinline__ int count_in_block(bool condition) {
  return __syncthreads_count(condition);  // fault: barrier-divergence
}
__global__ void count_large(const int* in, int* out) {
  const int value = in[threadIdx.x];
  int count = 0;
  if (kFixed || value % 2 == 0) count = count_in_block(value >= 32);
  out[threadIdx.x] = count;
}
CASE(helper_with_a_barrier_called_by_some) {
  Array<int> in(64, AT_I(i)), out(64);
  count_large<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 32);
}

// case: threads_leave_the_loop_as_they_converge
__global__ void halve_until_small(int* data) {
  int value = data[threadIdx.x];
  while (kFixed ? __syncthreads_or(value > 1) : value > 1) {
    if (value > 1) value /= 2;
    __syncthreads();  // fault: barrier-divergence
  }
  data[threadIdx.x] = value;
}
CASE(threads_leave_the_loop_as_they_converge) {
  Array<int> data(96, AT_I(i + 1));
  halve_until_small<<<1, 96>>>(data);
  EXPECT_EACH(data, value == 1);
}

CASES_MAIN
