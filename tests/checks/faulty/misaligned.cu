#include "../case.cuh"

// case: length_field_in_a_packet
__global__ void read_lengths(const uint8_t* packets, uint32_t* lengths) {
  const uint8_t* field = packets + 7 * threadIdx.x + 1;
  if (kFixed) {
    memcpy(&lengths[threadIdx.x], field, 4);
  } else {
    lengths[threadIdx.x] = *reinterpret_cast<const uint32_t*>(field);  // fault: misaligned
  }
}
CASE(length_field_in_a_packet) {
  Array<uint8_t> packets(7 * 32, AT_I(1));
  Array<uint32_t> lengths(32);
  read_lengths<<<1, 32>>>(packets, lengths);
  EXPECT_EACH(lengths, value == 0x01010101);
}

// case: doubles_after_an_odd_count_of_ints
__global__ void scale_by_count(double* data) {
  extern __shared__ double pool[];
  int* counts = reinterpret_cast<int*>(pool);
  double* values = reinterpret_cast<double*>(counts + blockDim.x + (kFixed ? blockDim.x % 2 : 0));
  counts[threadIdx.x] = 2;
  values[threadIdx.x] = data[threadIdx.x];  // fault: misaligned
  __syncthreads();
  data[threadIdx.x] = values[0] * counts[0];
}
CASE(doubles_after_an_odd_count_of_ints) {
  Array<double> data(33, AT_I(4));
  scale_by_count<<<1, 33, 34 * 12>>>(data);
  EXPECT_EACH(data, value == 8);
}

// case: pairs_in_rows_of_odd_width
__global__ void clear_pairs(float* image, int pitch) {
  reinterpret_cast<float2*>(image + blockIdx.x * pitch)[threadIdx.x] = make_float2(0, 0);  // fault: misaligned
}
CASE(pairs_in_rows_of_odd_width) {
  const int pitch = kFixed ? 18 : 17;
  Array<float> image(4 * pitch, AT_I(1));
  clear_pairs<<<4, 8>>>(image, pitch);
  EXPECT_EACH(image, value == (i % pitch >= 16));
}

// case: wide_counter_after_a_narrow_header
__global__ void count_threads(unsigned* header) {
  atomicAdd(reinterpret_cast<unsigned long long*>(header + (kFixed ? 2 : 1)), 1);  // fault: misaligned
}
CASE(wide_counter_after_a_narrow_header) {
  const auto header = zeros<unsigned>(4);
  count_threads<<<2, 64>>>(header);
  EXPECT_EACH(header, value == (i == 2 ? 128 : 0));
}

// case: word_in_a_local_byte_array
__global__ void read_word(int offset, unsigned* out) {
  alignas(4) uint8_t bytes[32];
  for (int k = 0; k < 32; ++k) bytes[k] = threadIdx.x;
  out[threadIdx.x] = *reinterpret_cast<unsigned*>(bytes + offset);  // fault: misaligned
}
CASE(word_in_a_local_byte_array) {
  Array<unsigned> out(32);
  read_word<<<1, 32>>>(kFixed ? 4 : 6, out);
  EXPECT_EACH(out, value == 0x01010101u * i);
}

CASES_MAIN
