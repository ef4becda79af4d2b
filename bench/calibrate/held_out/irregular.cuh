// Kernels whose addresses come from their data.
#pragma once

#include "../timer.cuh"

__global__ void sparse_matvec(const unsigned* row_starts, const unsigned* columns, const float* values, float* out,
                              unsigned mask) {
  float sum = 0;
  for (unsigned i = row_starts[thread_index()]; i < row_starts[thread_index() + 1]; ++i) {
    sum += values[i] * values[columns[i] & mask];
  }
  out[thread_index()] = sum;
}

__global__ void lower_bound(const unsigned* sorted, const unsigned* keys, unsigned* out, unsigned count) {
  const unsigned key = keys[thread_index()];
  unsigned low = 0, high = count;
  while (low < high) {
    const unsigned middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[thread_index()] = low;
}

__global__ void embedding_rows(const float* table, const unsigned* tokens, float* out, unsigned mask) {
  out[thread_index()] = table[(tokens[blockIdx.x] & mask) * blockDim.x + threadIdx.x];
}

__global__ void byte_histogram(const unsigned char* bytes, unsigned* bins, int n) {
  __shared__ unsigned own[256];
  if (threadIdx.x < 256) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  if (threadIdx.x < 256) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void degree_count(const unsigned* edges, unsigned* degrees, unsigned mask) {
  atomicAdd(&degrees[edges[thread_index()] & mask], 1);
}

__global__ void bloom_insert(const unsigned* keys, unsigned* bits, unsigned mask) {
  unsigned hash = keys[thread_index()];
  for (int round = 0; round < 4; ++round) {
    hash = scramble(hash);
    atomicOr(&bits[(hash & mask) / 32], 1U << hash % 32);
  }
}

__global__ void random_walk(const unsigned* next, unsigned* out, unsigned mask, int steps) {
  unsigned at = thread_index();
  for (int step = 0; step < steps; ++step) at = (next[at] + step) & mask;
  out[thread_index()] = at;
}

__global__ void median_of_nine(const float* in, float* out) {
  float window[9];
  for (int count = 0; count < 9; ++count) {
    const float v = in[thread_index() + count];
    int at = count;
#pragma unroll 1
    for (; at > 0 && window[at - 1] > v; --at) window[at] = window[at - 1];
    window[at] = v;
  }
  out[thread_index()] = window[4];
}
