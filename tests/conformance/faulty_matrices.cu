// The checks see what the matrix instructions do.
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <string>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

using namespace nvcuda::wmma;
using Sums = fragment<accumulator, 16, 16, 16, float>;

// case: stride
__global__ void store_with_stride(float* out) {
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(out, sums, kFixed ? 16 : 32, mem_row_major);  // fault: out-of-bounds
}

// case: short_k
__global__ void multiply_short_rows(float* out) {
  __shared__ __align__(32) half tile[256];
  for (int i = threadIdx.x; i < 256; i += 32) {
    if (kFixed || i % 16 < 12) tile[i] = 1;
  }
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  Sums sums;
  load_matrix_sync(left, tile, 16);
  fill_fragment(right, 1);
  fill_fragment(sums, 0);
  mma_sync(sums, left, right, sums);  // fault: uninitialized
  store_matrix_sync(out, sums, 16, mem_row_major);
}

// case: other_warp
__global__ void load_before_barrier(float* out) {
  __shared__ __align__(16) unsigned rows[32];
  if (threadIdx.x < 32) rows[threadIdx.x] = 2;  // fault: race
  if (kFixed) __syncthreads();
  unsigned pair;
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(&rows[threadIdx.x % 8 * 4]));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(pair)
               : "r"(row)
               : "memory");  // fault: race
  out[threadIdx.x] = pair;
}

int main(int, char** argv) {
  const std::string name = argv[1];
  float *out, first = 0;
  cudaMalloc(&out, 256 * sizeof(float));
  if (name == "stride") store_with_stride<<<1, 32>>>(out);
  if (name == "short_k") multiply_short_rows<<<1, 32>>>(out);
  if (name == "other_warp") load_before_barrier<<<1, 64>>>(out);
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%g\n", first);
  cudaFree(out);
}
