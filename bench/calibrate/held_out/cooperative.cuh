// Kernels whose threads work together through shuffles, shared memory and barriers.
#pragma once

#include "../timer.cuh"

__device__ inline float warp_sum(float v) {
  for (int distance = 16; distance > 0; distance /= 2) v += __shfl_xor_sync(~0U, v, distance);
  return v;
}

__global__ void softmax_rows(const float* in, float* out, int columns) {
  const int first = thread_index() / 32 * columns, lane = threadIdx.x % 32;
  float sum = 0;
  for (int i = lane; i < columns; i += 32) sum += expf(in[first + i]);
  sum = warp_sum(sum);
  for (int i = lane; i < columns; i += 32) out[first + i] = expf(in[first + i]) / sum;
}

__global__ void layer_norm(const float* in, float* out, int columns) {
  __shared__ float2 partial[8];
  const int first = blockIdx.x * columns;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    sum += in[first + i];
    squares += in[first + i] * in[first + i];
  }
  const float2 of_warp{warp_sum(sum), warp_sum(squares)};
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = of_warp;
  __syncthreads();
  sum = squares = 0;
  for (const float2 part : partial) {
    sum += part.x;
    squares += part.y;
  }
  const float mean = sum / columns, scale = rsqrtf(squares / columns - mean * mean + 1e-5F);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) out[first + i] = (in[first + i] - mean) * scale;
}

__global__ void scan_blocks(const float* in, float* out) {
  __shared__ float sums[512];
  sums[threadIdx.x] = in[thread_index()];
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    const float earlier = threadIdx.x >= distance ? sums[threadIdx.x - distance] : 0;
    __syncthreads();
    sums[threadIdx.x] += earlier;
  }
  out[thread_index()] = sums[threadIdx.x];
}

__global__ void bitonic_blocks(const float* in, float* out) {
  __shared__ float keys[256];
  const unsigned t = threadIdx.x;
  keys[t] = in[thread_index()];
  __syncthreads();
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      const unsigned partner = t ^ distance;
      if (partner > t && (keys[t] > keys[partner]) == ((t & run) == 0)) {
        const float mine = keys[t];
        keys[t] = keys[partner];
        keys[partner] = mine;
      }
      __syncthreads();
    }
  }
  out[thread_index()] = keys[t];
}

// A block computes 64 x 64 results, and a thread 4 x 4 of them.
__global__ void gemm_registers(const float* a, const float* b, float* c, int n) {
  __shared__ float left[64][17], right[16][64];
  const int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 64, column = blockIdx.x * 64;
  float sums[4][4] = {};
  for (int tile = 0; tile < n; tile += 16) {
    for (int i = 0; i < 4; ++i) {
      left[ty + 16 * i][tx] = a[(row + ty + 16 * i) * n + tile + tx];
      right[ty][tx + 16 * i] = b[(tile + ty) * n + column + tx + 16 * i];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sums[i][j] += left[ty + 16 * i][k] * right[k][tx + 16 * j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) c[(row + ty + 16 * i) * n + column + tx + 16 * j] = sums[i][j];
  }
}

__global__ void walsh_transform(const float* in, float* out) {
  __shared__ float values[2048];
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) values[i] = in[blockIdx.x * 2048 + i];
  for (int distance = 1; distance < 2048; distance *= 2) {
    __syncthreads();
    for (int pair = threadIdx.x; pair < 1024; pair += blockDim.x) {
      const int low = 2 * pair - (pair & (distance - 1));
      const float a = values[low], b = values[low + distance];
      values[low] = a + b;
      values[low + distance] = a - b;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) out[blockIdx.x * 2048 + i] = values[i];
}

__global__ void heat_steps(const float* in, float* out, int steps) {
  __shared__ float rod[2][512];
  const int t = threadIdx.x;
  rod[0][t] = in[thread_index()];
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    const float* now = rod[step % 2];
    rod[1 - step % 2][t] = 0.5F * now[t] + 0.25F * (now[max(t - 1, 0)] + now[min(t + 1, 511)]);
  }
  out[thread_index()] = rod[steps % 2][t];
}

__global__ void coulomb_tiles(const float4* charges, float* out, int count) {
  __shared__ float4 tile[128];
  const float x = thread_index() * 1e-4F;
  float potential = 0;
  for (int first = 0; first < count; first += 128) {
    tile[threadIdx.x] = charges[first + threadIdx.x];
    __syncthreads();
    for (const float4 q : tile) potential += q.w * rsqrtf((q.x - x) * (q.x - x) + q.y * q.y + q.z * q.z);
    __syncthreads();
  }
  out[thread_index()] = potential;
}
