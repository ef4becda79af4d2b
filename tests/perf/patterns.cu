// One kernel per memory or branch pattern, each launched once. patterns.h100.csv holds the hardware's counters.
#include <cstdio>

constexpr int kSide = 1024, kCount = kSide * kSide;
struct Particle {
  float x, y, z;
};
__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void copy_coalesced(const float* in, float* out) { out[thread_index()] = in[thread_index()]; }
__global__ void copy_offset(const float* in, float* out) { out[thread_index()] = in[thread_index() + 1]; }
__global__ void copy_stride2(const float* in, float* out) { out[thread_index()] = in[thread_index() * 2]; }
__global__ void copy_vector(const float4* in, float4* out) { out[thread_index()] = in[thread_index()]; }
__global__ void copy_tiny_blocks(const float* in, float* out) { out[thread_index()] = in[thread_index()]; }
__global__ void struct_field(const Particle* in, float* out) { out[thread_index()] = in[thread_index()].y; }

__global__ void saxpy_grid_stride(const float* x, float* y, int n) {
  for (int i = thread_index(); i < n; i += blockDim.x * gridDim.x) y[i] += 2 * x[i];
}
__global__ void saxpy_chunked(const float* x, float* y, int chunk) {
#pragma unroll 1
  for (int k = 0; k < chunk; ++k) y[thread_index() * chunk + k] += 2 * x[thread_index() * chunk + k];
}

__global__ void transpose_naive(const float* in, float* out) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  out[x * kSide + y] = in[y * kSide + x];
}
template <int Pad>
__device__ void transpose_tile(const float* in, float* out) {
  __shared__ float tile[32][32 + Pad];
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y) * kSide + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 32 + threadIdx.y) * kSide + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
__global__ void transpose_tiled(const float* in, float* out) { transpose_tile<0>(in, out); }
__global__ void transpose_padded(const float* in, float* out) { transpose_tile<1>(in, out); }

__global__ void reduce_interleaved(const float* in, float* out) {
  __shared__ float part[256];
  part[threadIdx.x] = in[thread_index()];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    unsigned at = 2 * step * threadIdx.x;
    if (at < blockDim.x) part[at] += part[at + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

__global__ void odd_lanes_loop(const float* in, float* out, int trips) {
  float v = in[thread_index()];
#pragma unroll 1
  for (int k = threadIdx.x % 2 ? trips : 1; k > 0; --k) v = v * v + 0.25f;
  out[thread_index()] = v;
}

int main() {
  float *in, *out;
  cudaMalloc(&in, 4 * kCount * sizeof(float));
  cudaMalloc(&out, 4 * kCount * sizeof(float));
  cudaMemset(in, 0, 4 * kCount * sizeof(float));
  cudaMemset(out, 0, 4 * kCount * sizeof(float));
  const int blocks = kCount / 256;
  const dim3 tiles(kSide / 32, kSide / 32), tile(32, 32);
  copy_coalesced<<<blocks, 256>>>(in, out);
  copy_offset<<<blocks, 256>>>(in, out);
  copy_stride2<<<blocks, 256>>>(in, out);
  copy_vector<<<blocks, 256>>>(reinterpret_cast<float4*>(in), reinterpret_cast<float4*>(out));
  copy_tiny_blocks<<<kCount / 4, 4>>>(in, out);
  struct_field<<<blocks, 256>>>(reinterpret_cast<Particle*>(in), out);
  saxpy_grid_stride<<<256, 256>>>(in, out, kCount);
  saxpy_chunked<<<256, 256>>>(in, out, 16);
  transpose_naive<<<tiles, tile>>>(in, out);
  transpose_tiled<<<tiles, tile>>>(in, out);
  transpose_padded<<<tiles, tile>>>(in, out);
  reduce_interleaved<<<blocks, 256>>>(in, out);
  odd_lanes_loop<<<blocks, 256>>>(in, out, 256);
  cudaError_t status = cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  std::puts(cudaGetErrorName(status));
  return status != cudaSuccess;
}
