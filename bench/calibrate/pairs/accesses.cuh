// uncoalesced, bank-conflict, constant-serialized, narrow-access and low-reuse.
#pragma once

#include "../timer.cuh"

template <bool Fixed>
__global__ void scale_chunks(const float* in, float* out, int each) {
  for (int k = 0; k < each; ++k) {
    const unsigned i = Fixed ? k * gridDim.x * blockDim.x + thread_index() : thread_index() * each + k;
    out[i] = 2 * in[i];
  }
}

template <bool Fixed>
__global__ void move_bodies(float* bodies, int count) {
  const auto field = [&](int index) -> float& {
    return bodies[Fixed ? index * count + thread_index() : thread_index() * 8 + index];
  };
  for (int axis = 0; axis < 3; ++axis) field(axis) += field(4 + axis);
}

__global__ void transpose_directly(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int k = 0; k < 32; k += 8) out[x * n + y + k] = in[(y + k) * n + x];
}

template <int Padding>
__global__ void transpose_by_tiles(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + Padding];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int k = 0; k < 32; k += 8) tile[y + k][x] = in[(top + y + k) * n + left + x];
  __syncthreads();
  for (int k = 0; k < 32; k += 8) out[(left + y + k) * n + top + x] = tile[x][y + k];
}

template <int Padding>
__global__ void sum_rows_by_fours(float* out) {
  __shared__ __align__(16) float tile[32][64 + Padding];
  for (int row = threadIdx.x / 64; row < 32; row += 2) tile[row][threadIdx.x % 64] = row;
  __syncthreads();
  float sum = 0;
  for (int column = 0; column < 64; column += 4) {
    const float4 v = *reinterpret_cast<float4*>(&tile[threadIdx.x % 32][column]);
    sum += v.x * v.y + v.z * v.w;
  }
  out[thread_index()] = sum;
}

template <bool Fixed>
__global__ void sum_columns(float* out) {
  __shared__ float tile[16][256];
  for (int row = 0; row < 16; ++row) tile[row][threadIdx.x] = row;
  __syncthreads();
  const int column = Fixed ? 255 - threadIdx.x : threadIdx.x % 32 * 8 + threadIdx.x / 32;
  float sum = 0;
  for (int row = 0; row < 16; ++row) sum += tile[row][column];
  out[thread_index()] = sum;
}

__constant__ float constant_weights[256];

template <bool Fixed>
__global__ void weigh_lanes(const float* weights, float* out) {
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += (Fixed ? weights : constant_weights)[(k * 32 + threadIdx.x) % 256];
  out[thread_index()] = sum;
}

template <bool Fixed>
__global__ void translate_bytes(const float* weights, float* out) {
  __shared__ float table[256];
  if (Fixed) {
    table[threadIdx.x] = weights[threadIdx.x];
    __syncthreads();
  }
  const unsigned word = scramble(thread_index());
  float sum = 0;
  for (int k = 0; k < 32; k += 8) sum += Fixed ? table[word >> k & 255] : constant_weights[word >> k & 255];
  out[thread_index()] = sum;
}

template <class T, int Count>
struct alignas(sizeof(T) * Count) Pack {
  T values[Count];
};

template <class T, int Count>
__global__ void average(const void* a, const void* b, void* out) {
  using Packed = Pack<T, Count>;
  Packed first = static_cast<const Packed*>(a)[thread_index()];
  const Packed second = static_cast<const Packed*>(b)[thread_index()];
  for (int k = 0; k < Count; ++k) first.values[k] = (first.values[k] + second.values[k]) / 2;
  static_cast<Packed*>(out)[thread_index()] = first;
}

// Each thread finds the nearest of all points for `Queries` queries.
template <int Queries>
__global__ void nearest_point(const float4* points, float* out, int count) {
  __shared__ float4 tile[256];
  float best[Queries], query[Queries];
  for (int q = 0; q < Queries; ++q) best[q] = 1e9F, query[q] = thread_index() * Queries + q;
  for (int start = 0; start < count; start += 256) {
    tile[threadIdx.x] = points[start + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 256; ++k) {
      const float4 point = tile[k];
      for (int q = 0; q < Queries; ++q) best[q] = fminf(best[q], query[q] * point.x + point.w);
    }
    __syncthreads();
  }
  for (int q = 0; q < Queries; ++q) out[q * gridDim.x * blockDim.x + thread_index()] = best[q];
}

// Each thread filters `Rows` pixels, one below the other.
template <int Rows>
__global__ void filter_columns(const float* __restrict__ in, float* out, int width) {
  const int x = blockIdx.x * 32 + threadIdx.x, top = (blockIdx.y * 16 + threadIdx.y) * Rows;
  float sums[Rows] = {};
#pragma unroll
  for (int k = 0; k < 31 + Rows; ++k) {
    const float pixel = in[(top + k) * width + x];
    for (int row = 0; row < Rows; ++row) sums[row] += k >= row && k < row + 32 ? pixel * (k - row + 2) : 0;
  }
  for (int row = 0; row < Rows; ++row) out[(top + row) * width + x] = sums[row];
}

__global__ void look_up(const unsigned* indices, const float* table, float* out) {
  out[thread_index()] = table[indices[thread_index()]];
}

template <bool Combined>
__global__ void sum_in_shared(const float* in, float* out) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  float v = in[thread_index()] + 1;
  for (int distance = 16; Combined && distance > 0; distance /= 2) v += __shfl_down_sync(~0U, v, distance);
  if (!Combined || threadIdx.x % 32 == 0) atomicAdd(&total, v);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}
