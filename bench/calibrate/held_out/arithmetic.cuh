// Kernels that mostly compute.
#pragma once

#include "../timer.cuh"

__global__ void black_scholes(const float* price, const float* years, float* out) {
  const float spot = 50 + 50 * price[thread_index()], t = years[thread_index()], spread = 0.3F * sqrtf(t);
  const float d = (logf(spot / 75) + 0.065F * t) / spread;
  out[thread_index()] = spot * normcdff(d) - 75 * expf(-0.02F * t) * normcdff(d - spread);
}

__global__ void julia_set(unsigned* out, int side, int limit) {
  const int column = thread_index(), row = blockIdx.y * blockDim.y + threadIdx.y;
  float x = 3.0F * column / side - 1.5F, y = 3.0F * row / side - 1.5F;
  int steps = 0;
  for (; steps < limit && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y - 0.8F;
    y = 2 * x * y + 0.156F;
    x = next;
  }
  out[row * side + column] = steps;
}

__device__ inline float next_uniform(unsigned& state) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state * 0x1p-32F;
}

__global__ void monte_carlo_pi(unsigned* hits, int samples) {
  unsigned state = scramble(thread_index() + 1), inside = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const float x = next_uniform(state), y = next_uniform(state);
    inside += x * x + y * y < 1;
  }
  hits[thread_index()] = inside;
}

__global__ void newton_cube_root(const float* in, float* out, int steps) {
  const double target = in[thread_index()];
  double root = 1;
  for (int step = 0; step < steps; ++step) root -= (root * root * root - target) / (3 * root * root);
  out[thread_index()] = root;
}

__global__ void lorenz_double(const float* in, float* out, int steps) {
  double x = in[thread_index()], y = 1, z = 1;
  for (int step = 0; step < steps; ++step) {
    const double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 2.667 * z;
    x += 0.001 * dx;
    y += 0.001 * dy;
    z += 0.001 * dz;
  }
  out[thread_index()] = x + y + z;
}

__global__ void greatest_divisor(unsigned* out) {
  unsigned a = scramble(thread_index()), b = scramble(~thread_index());
  while (b != 0) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
  }
  out[thread_index()] = a;
}

__global__ void power_modulo(unsigned* out, unsigned long long modulus) {
  unsigned long long base = thread_index() + 2, result = 1;
  for (unsigned exponent = scramble(thread_index()); exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) result = result * base % modulus;
    base = base * base % modulus;
  }
  out[thread_index()] = result;
}

__global__ void haversine(const float* latitude, const float* longitude, float* out) {
  const float north = latitude[thread_index()], a = sinf((north - 0.9F) / 2), b = sinf(longitude[thread_index()] / 2);
  out[thread_index()] = 12742 * asinf(sqrtf(a * a + 0.62F * cosf(north) * b * b));
}

__constant__ float taps[32] = {0.5F, 0.25F, 0.125F};

__global__ void fir_filter(const float* in, float* out) {
  float sum = 0;
  for (int tap = 0; tap < 32; ++tap) sum += taps[tap] * in[thread_index() + tap];
  out[thread_index()] = sum;
}

__global__ void nearest_centre(const float4* points, const float4* centres, unsigned* out, int count) {
  const float4 p = points[thread_index()];
  float least = INFINITY;
  unsigned nearest = 0;
  for (int i = 0; i < count; ++i) {
    const float4 c = centres[i];
    const float distance = (p.x - c.x) * (p.x - c.x) + (p.y - c.y) * (p.y - c.y) + (p.z - c.z) * (p.z - c.z);
    if (distance < least) {
      least = distance;
      nearest = i;
    }
  }
  out[thread_index()] = nearest;
}
