// A product of an n x depth and a depth x n matrix, as each first note in turn would have it.
#pragma once

template <bool Swapped>
__global__ void product_naive(int n, int depth, const float* a, const float* b, float* c) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int row = Swapped ? y : x, column = Swapped ? x : y;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void product_tiled(int n, int depth, const float* a, const float* b, float* c) {
  __shared__ float a_tile[32][32], b_tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
  float sum = 0;
  for (int start = 0; start < depth; start += 32) {
    a_tile[y][x] = a[row * depth + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// Each of 16 x 16 threads computes 4 x 4 results.
__global__ void product_registers(int n, int depth, const float* a, const float* b, float* c) {
  __shared__ float a_tile[64][16], b_tile[16][64];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 64 + y, column = blockIdx.x * 64 + x;
  float sums[4][4] = {};
  for (int start = 0; start < depth; start += 16) {
    for (int i = 0; i < 4; ++i) {
      a_tile[y + 16 * i][x] = a[(row + 16 * i) * depth + start + x];
      b_tile[y][x + 16 * i] = b[(start + y) * n + column + 16 * i];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] += a_tile[y + i / 4 * 16][k] * b_tile[k][x + i % 4 * 16];
    }
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i) c[(row + i / 4 * 16) * n + column + i % 4 * 16] = sums[i / 4][i % 4];
}
