// Correct uses of tensor cores and pairs of halves that leave some elements unset, or rely on a warp's lanes meeting.
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>

using namespace nvcuda::wmma;

// Only `rows` rows of A are filled, and only those rows of the product are kept.
__global__ void multiply_edge_tile(float* out, int rows) {
  __shared__ __align__(32) half a[256], b[256];
  __shared__ __align__(32) float product[256];
  for (int i = threadIdx.x; i < 256; i += 32) {
    if (i / 16 < rows) a[i] = i / 16 + 1;
    b[i] = i % 16;
  }
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  fill_fragment(sums, 0);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(product, sums, 16, mem_row_major);
  for (int i = threadIdx.x; i < 16 * rows; i += 32) out[i] = product[i];
}

// The last pair has only its lower half.
__global__ void square_odd_count(float* out, int count) {
  __shared__ half2 pairs[32];
  for (int i = threadIdx.x; i < count; i += 32) reinterpret_cast<half*>(pairs)[i] = i;
  __syncwarp();
  const int first = 2 * threadIdx.x;
  if (first >= count) return;
  const half2 squares = __hfma2(pairs[threadIdx.x], pairs[threadIdx.x], __float2half2_rn(1));
  out[first] = __low2float(squares);
  if (first + 1 < count) out[first + 1] = __high2float(squares);
}

void print_last(const float* device, int count) {
  float host[256];
  cudaMemcpy(host, device, count * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%g\n", host[count - 1]);
}

int main() {
  float* out;
  cudaMalloc(&out, 256 * sizeof(float));
  multiply_edge_tile<<<1, 32>>>(out, 5);
  print_last(out, 5 * 16);
  square_odd_count<<<1, 32>>>(out, 7);
  print_last(out, 7);
  cudaFree(out);
}
