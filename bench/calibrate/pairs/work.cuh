// divergence, partial-warp, small-blocks, low-occupancy, tail, spill and slow-double.
#pragma once

#include "../timer.cuh"

__device__ inline float churn(float v, int trips) {
  for (int k = 0; k < trips; ++k) v = __sinf(v) + 0.5F;
  return v;
}

template <int Group>
__global__ void take_sides(float* out, int trips) {
  float v = thread_index();
  if (threadIdx.x / Group % 2 == 0) {
    v = churn(v, trips);
  } else {
    for (int k = 0; k < trips; ++k) v = __cosf(v) * 0.5F;
  }
  out[thread_index()] = v;
}

// One item in eight is long. Sorted, the long ones share warps.
template <bool Sorted>
__global__ void uneven_items(float* out, int trips) {
  const bool is_long = (Sorted ? threadIdx.x / 32 + blockIdx.x : threadIdx.x) % 8 == 0;
  out[thread_index()] = churn(thread_index(), is_long ? trips : trips / 4);
}

__global__ void churn_each(float* out, int trips) { out[thread_index()] = churn(thread_index(), trips); }

__global__ void churn_all(float* out, unsigned count, int trips) {
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) out[i] = churn(i, trips);
}

__global__ void add_arrays(const float* a, const float* b, float* out) {
  out[thread_index()] = a[thread_index()] + b[thread_index()];
}

__global__ void exchange_neighbours(const float* in, float* out) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = in[thread_index()];
  __syncthreads();
  out[thread_index()] = staged[threadIdx.x ^ 1];
}

__global__ void double_all(const float* in, float* out, unsigned count) {
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

// It needs about 60 registers, and 8 blocks leave it 32.
template <int Blocks>
__global__ void __launch_bounds__(256, Blocks) mix_state(float* out, int trips) {
  float state[48];
  for (int i = 0; i < 48; ++i) state[i] = thread_index() + i;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < 48; ++i) state[i] = state[i] * state[(i + 7) % 48] + 0.5F;
  }
  float sum = 0;
  for (int i = 0; i < 48; ++i) sum += state[i];
  out[thread_index()] = sum;
}

// An index that is only known at run time keeps the array in local memory.
template <bool Unrolled>
__global__ void smooth_window(float* out, int trips) {
  float window[32];
  for (int i = 0; i < 32; ++i) window[i] = thread_index() + i;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll(Unrolled ? 31 : 1)
    for (int i = 1; i < 32; ++i) window[i] = window[i] * 0.5F + window[i - 1];
  }
  out[thread_index()] = window[31];
}

template <class Literal>
__global__ void activate(const float* in, float* out) {
  float v = in[thread_index()] + threadIdx.x / 64.0F;
  for (int k = 0; k < 2; ++k) v = Literal(0.5) * v * (1 + tanh(Literal(0.8) * (v + Literal(0.045) * v * v * v)));
  out[thread_index()] = v;
}

template <class Literal>
__global__ void damp(float* out, int trips) {
  float position = thread_index(), speed = 0;
  for (int k = 0; k < trips; ++k) {
    speed = Literal(0.99) * speed - Literal(0.01) * position;
    position += Literal(0.1) * speed;
  }
  out[thread_index()] = position;
}

template <bool InShared>
__global__ void count_digits(float* out) {
  __shared__ unsigned columns[InShared ? 16 : 1][256];
  unsigned own[16];
  const auto count = [&](unsigned digit) -> unsigned& { return InShared ? columns[digit][threadIdx.x] : own[digit]; };
  for (int digit = 0; digit < 16; ++digit) count(digit) = 0;
  const unsigned word = scramble(thread_index());
  for (int shift = 0; shift < 32; shift += 4) ++count(word >> shift & 15);
  out[thread_index()] = count(word % 13);
}

// Left to itself, it takes registers to load all its weights at once.
template <int Blocks>
__global__ void __launch_bounds__(256, Blocks) follow_links(const unsigned* links, const float* weights, float* out) {
  unsigned at = thread_index() / 32;
#pragma unroll 1
  for (int step = 0; step < 24; ++step) at = links[at];
  float sum = 0;
  if (at == ~0U) {
#pragma unroll
    for (int k = 0; k < 128; ++k) sum += weights[k * 1024 + threadIdx.x];
  }
  out[thread_index()] = sum + at;
}
