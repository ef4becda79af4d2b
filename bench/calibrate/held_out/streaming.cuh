// Kernels that mostly move data in regular patterns.
#pragma once

#include "../timer.cuh"

__global__ void fill_ramp(float* out) { out[thread_index()] = thread_index() * 0.5F; }

__global__ void leaky_relu(const float* in, float* out) {
  const float v = in[thread_index()];
  out[thread_index()] = v > 0 ? v : 0.01F * v;
}

__global__ void triad_few_blocks(const float* x, const float* y, float* out, int n) {
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) out[i] = x[i] + 3 * y[i];
}

__global__ void reverse_small_blocks(const float* in, float* out, int n) {
  out[thread_index()] = in[n - 1 - thread_index()];
}

__global__ void rgb_to_grey(const uchar3* in, unsigned char* out) {
  const uchar3 pixel = in[thread_index()];
  out[thread_index()] = 0.299F * pixel.x + 0.587F * pixel.y + 0.114F * pixel.z;
}

__global__ void pack_halves(const float2* in, __half2* out) {
  out[thread_index()] = __float22half2_rn(in[thread_index()]);
}

struct Particle {
  float position[3], velocity[3], mass;
};

__global__ void advance_particles(const Particle* in, Particle* out) {
  Particle particle = in[thread_index()];
  for (int axis = 0; axis < 3; ++axis) particle.position[axis] += 0.01F * particle.velocity[axis];
  out[thread_index()] = particle;
}

__global__ void downsample(const float* in, float* out, int width) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  const float* corner = &in[2 * y * width + 2 * x];
  out[y * width / 2 + x] = 0.25F * (corner[0] + corner[1] + corner[width] + corner[width + 1]);
}

__global__ void laplace_3d(const float* in, float* out, int n) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return;
  const int i = (z * n + y) * n + x;
  out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
}

__global__ void box_blur(const float* in, float* out, int side, int radius) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int row = y - radius; row <= y + radius; ++row) {
    for (int column = x - radius; column <= x + radius; ++column) {
      if (row >= 0 && row < side && column >= 0 && column < side) sum += in[row * side + column];
    }
  }
  out[y * side + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}

__global__ void column_means(const float* in, float* out, int rows, int columns) {
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * columns + thread_index()];
  out[thread_index()] = sum / rows;
}

__global__ void matvec_thread_per_row(const float* matrix, const float* vector, float* out, int columns) {
  float sum = 0;
  for (int column = 0; column < columns; ++column) sum += matrix[thread_index() * columns + column] * vector[column];
  out[thread_index()] = sum;
}
