// Correct programs that look different with -G, where variables live on the stack and every function is called.
#include "case.cuh"

// case: delay_loop_with_a_volatile_counter
__global__ void delay(int trips, int* out) {
  volatile int counters[2] = {};
  while (counters[trips % 2] < trips) counters[trips % 2] = counters[trips % 2] + 1;
  *out = counters[trips % 2];
}
CASE(delay_loop_with_a_volatile_counter) {
  Array<int> out(1);
  delay<<<1, 1>>>(1000, out);
  EXPECT(out.first() == 1000);
}

// case: maximum_by_compare_and_swap_and_a_last_block
__global__ void keep_largest(int* largest, unsigned* tickets, int* out) {
  for (int old = *largest, seen; old < thread_index(); old = seen) {
    seen = atomicCAS(largest, old, thread_index());
    if (seen == old) break;
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x != 0 || atomicInc(tickets, gridDim.x) != gridDim.x - 1) return;
  *out = *largest;
  *tickets = 0;
}
CASE(maximum_by_compare_and_swap_and_a_last_block) {
  Array<int> out(1);
  keep_largest<<<4, 64>>>(zeros<int>(1), zeros<unsigned>(1), out);
  EXPECT(out.first() == 255);
}

// case: fraction_through_a_call_of_floor
__global__ void hash_positions(float* out) {
  const float x = sinf(threadIdx.x * 12.9898f) * 43758.5453f;
  out[threadIdx.x] = x - floorf(x);
}
CASE(fraction_through_a_call_of_floor) {
  Array<float> out(32);
  hash_positions<<<1, 32>>>(out);
  EXPECT_EACH(out, value >= 0 && value < 1);
}

// case: rounding_by_a_call_that_adds_a_magic_number
__global__ void round_by_adding(float* out) {
  const float x = threadIdx.x * 0.37f;
  out[threadIdx.x] = x - __fadd_rn(__fadd_rn(x, 12582912.0f), -12582912.0f);
}
CASE(rounding_by_a_call_that_adds_a_magic_number) {
  Array<float> out(32);
  round_by_adding<<<1, 32>>>(out);
  EXPECT_EACH(out, std::fabs(value) <= 0.5f);
}

// case: sine_of_unset_data_in_idle_threads
__global__ void take_sines(int n, float* out) {
  __shared__ float tile[32];
  if (threadIdx.x < n) tile[threadIdx.x] = 0;
  __syncthreads();
  const float sine = sinf(tile[threadIdx.x]);
  if (threadIdx.x < n) out[threadIdx.x] = sine;
}
CASE(sine_of_unset_data_in_idle_threads) {
  Array<float> out(20);
  take_sines<<<1, 32>>>(20, out);
  EXPECT_EACH(out, value == 0);
}

CASES_MAIN
