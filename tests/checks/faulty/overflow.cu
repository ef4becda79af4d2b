// Results that their type cannot hold. Half and bfloat16 have their other mistakes here too.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "../case.cuh"

// case: exponential_of_a_large_float
__global__ void raise(const float* in, float* out) {
  out[threadIdx.x] = 2 * expf(in[threadIdx.x] - (kFixed ? 100 : 0));  // fault: overflow
}
CASE(exponential_of_a_large_float) {
  Array<float> out(32);
  raise<<<1, 32>>>(Array<float>(32, AT_I(70 + i)), out);
  EXPECT_EACH(out, std::isfinite(value));
}

// case: infinities_that_are_exact_or_go_away
__global__ void use_infinities(const float* in, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = threadIdx.x == 0 ? 1 / x : threadIdx.x == 1 ? logf(x) : 1 / (1 + expf(x));
}
CASE(infinities_that_are_exact_or_go_away) {
  Array<float> out(32);
  use_infinities<<<1, 32>>>(Array<float>(32, AT_I(i < 2 ? 0 : 200)), out);
  EXPECT_EACH(out, i < 2 ? std::isinf(value) : value == 0);
}

// case: converted_to_half_and_used_by_a_later_launch
__global__ void shrink(const float* in, __half2* out) {
  const float x = in[threadIdx.x] / (kFixed ? 16 : 1);
  out[threadIdx.x] = __floats2half2_rn(1, x);  // fault: overflow
}
__global__ void halve(const __half2* in, __half2* out) { out[threadIdx.x] = in[threadIdx.x] * __float2half2_rn(0.5F); }
// says: 65504
CASE(converted_to_half_and_used_by_a_later_launch) {
  Array<__half2> shrunk(32), out(32);
  shrink<<<1, 32>>>(Array<float>(32, AT_I(3000 * i)), shrunk);
  halve<<<1, 32>>>(shrunk, out);
  out.download();
}

// case: mask_that_becomes_infinite_in_half
__global__ void weigh(const float* scores, __half* out) { out[threadIdx.x] = hexp(__float2half(scores[threadIdx.x])); }
CASE(mask_that_becomes_infinite_in_half) {
  Array<__half> out(32);
  weigh<<<1, 32>>>(Array<float>(32, AT_I(i % 2 == 0 ? 0 : -1e9F)), out);
  EXPECT_EACH(out, float(value) == (i % 2 == 0));
}

// case: float_nan_stored_as_bfloat16
__global__ void normalise(const float* in, __nv_bfloat16* out) {
  const float share = in[threadIdx.x] / (in[0] + kFixed);  // fault: nan
  out[threadIdx.x] = __float2bfloat16(share);
}
CASE(float_nan_stored_as_bfloat16) {
  Array<__nv_bfloat16> out(32);
  normalise<<<1, 32>>>(zeros<float>(32), out);
  out.download();
}

// case: tensor_core_sums_in_half
__global__ void multiply(unsigned pair, __half2* out) {
  unsigned d0, d1;
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%2}, {%2}, {%3,%3};"
      : "=r"(d0), "=r"(d1)
      : "r"(pair), "r"(0));  // fault: overflow
  reinterpret_cast<uint2*>(out)[threadIdx.x] = {d0, d1};
}
CASE(tensor_core_sums_in_half) {
  Array<__half2> out(64);
  multiply<<<1, 32>>>(kFixed ? 0x54005400 : 0x58005800, out);  // Pairs of 64, or of 128.
  out.download();
}

// case: sum_in_half_stops_growing
__global__ void add_all(const __half* in, int n, float* out) {
  FixedOr<float, __half> sum = 0;
  for (int i = 0; i < n; ++i) sum += decltype(sum)(in[i]);  // fault: precision-loss
  *out = sum;
}
CASE(sum_in_half_stops_growing) {
  Array<float> out(1);
  add_all<<<1, 1>>>(Array<__half>(8192, AT_I(1.0F)), 8192, out);
  EXPECT(out.first() == 8192);
}

// case: short_sums_in_half_with_a_large_bias
__global__ void add_to_bias(const __half* in, int n, int rows, __half* out) {
  for (int row = 0; row < rows; ++row) {
    __half sum = 1024;
    for (int i = 0; i < n; ++i) sum += in[i];
    out[row] = sum;
  }
}
CASE(short_sums_in_half_with_a_large_bias) {
  Array<__half> out(4096);
  add_to_bias<<<1, 1>>>(Array<__half>(8, AT_I(0.25F)), 8, 4096, out);
  EXPECT_EACH(out, float(value) == 1024);
}

// case: signed_index_into_a_huge_buffer
__global__ void mark_rows(char* table, int stride) {
  table[FixedOr<long, int>(blockIdx.x) * stride + int(threadIdx.x)] = 1;  // fault: overflow
}
CASE(signed_index_into_a_huge_buffer) {
  char* table;
  cudaMalloc(&table, size_t{5} << 30);
  mark_rows<<<3, 32>>>(table + (size_t{2} << 30), 1 << 30);
  cudaFree(table);
}

CASES_MAIN
