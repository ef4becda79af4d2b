#include "../case.cuh"

// case: left_neighbour_of_first_element
__global__ void difference(const int* in, int* out) {
  const int i = thread_index();
  out[i] = in[i] - (kFixed && i == 0 ? 0 : in[i - 1]);  // fault: out-of-bounds
}
// says: 4-byte read
CASE(left_neighbour_of_first_element) {
  Array<int> in(128, AT_I(i + 1)), out(128);
  difference<<<2, 64>>>(in, out);
  EXPECT_EACH(out, value == 1);
}

// case: width_and_height_swapped
__global__ void paint(int* image, int width, int height) {
  const int x = threadIdx.x, y = blockIdx.x;
  if (x < width) image[y * (kFixed ? width : height) + x] = 7;  // fault: out-of-bounds
}
CASE(width_and_height_swapped) {
  Array<int> image(20 * 50);
  paint<<<50, 32>>>(image, 20, 50);
  EXPECT_EACH(image, value == 7);
}

// case: vector_load_straddles_the_end
__global__ void sum_quads(const float* in, int n, float* out) {
  const int i = thread_index();
  if (kFixed ? 4 * i + 3 >= n : 4 * i >= n) return;
  const float4 quad = reinterpret_cast<const float4*>(in)[i];  // fault: out-of-bounds
  out[i] = quad.x + quad.y + quad.z + quad.w;
}
CASE(vector_load_straddles_the_end) {
  Array<float> in(102, AT_I(1));
  const auto out = zeros<float>(26);
  sum_quads<<<1, 32>>>(in, 102, out);
  EXPECT_EACH(out, value == (i < 25 ? 4 : 0));
}

// case: signed_byte_as_bin
__global__ void count_bytes(const char* text, int* bins) {
  atomicAdd(&bins[FixedOr<unsigned char, signed char>(text[thread_index()])], 1);  // fault: out-of-bounds
}
CASE(signed_byte_as_bin) {
  Array<char> text(256, AT_I(i));
  const auto bins = zeros<int>(256);
  count_bytes<<<2, 128>>>(text, bins);
  EXPECT_EACH(bins, value == 1);
}

// case: unsigned_index_wraps
__global__ void shift_right(const int* in, int* out) {
  const FixedOr<int, unsigned> from = threadIdx.x - 4;
  out[threadIdx.x] = int64_t{from} >= 0 ? in[from] : 0;  // fault: out-of-bounds
}
CASE(unsigned_index_wraps) {
  Array<int> in(64, AT_I(i)), out(64);
  shift_right<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == (i < 4 ? 0 : i - 4));
}

// case: index_reaches_into_another_allocation
__global__ void poke(int* array, const ptrdiff_t* index) {
  array[*index] = 1;  // fault: out-of-bounds
}
CASE(index_reaches_into_another_allocation) {
  const auto first = zeros<int>(64), second = zeros<int>(64);
  Array<ptrdiff_t> index(1, AT_I(kFixed ? 3 : second.data() - first.data() + 3));
  poke<<<1, 1>>>(first, index);
  EXPECT_EACH(second, value == 0);
}

// case: dynamic_shared_sized_in_elements
__global__ void reverse(int* data) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = data[threadIdx.x];  // fault: out-of-bounds
  __syncthreads();
  data[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
CASE(dynamic_shared_sized_in_elements) {
  Array<int> data(128, AT_I(i));
  reverse<<<1, 128, kFixed ? 128 * sizeof(int) : 128>>>(data);
  EXPECT_EACH(data, value == 127 - i);
}

// case: dynamic_shared_not_requested
__global__ void broadcast(int* data) {
  extern __shared__ int chosen[];
  if (threadIdx.x == 5) chosen[0] = data[5];  // fault: out-of-bounds
  __syncthreads();
  data[threadIdx.x] = chosen[0];
}
CASE(dynamic_shared_not_requested) {
  Array<int> data(64, AT_I(i));
  broadcast<<<1, 64, kFixed ? sizeof(int) : 0>>>(data);
  EXPECT_EACH(data, value == 5);
}

// case: shared_read_lands_in_previous_array
__global__ void weigh_left(const int* in, int* out) {
  __shared__ int weights[64], values[64];
  const int t = threadIdx.x;
  weights[t] = 2;
  values[t] = in[t];
  __syncthreads();
  out[t] = weights[63 - t] * values[kFixed ? max(t - 1, 0) : t - 1];  // fault: out-of-bounds
}
// says: `values`
CASE(shared_read_lands_in_previous_array) {
  Array<int> in(64, AT_I(3)), out(64);
  weigh_left<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 6);
}

// case: shared_overrun_through_a_call
__device__ __noinline__ void clear(int* cells, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) cells[i] = 0;  // fault: out-of-bounds
}
__global__ void two_tables(int* out, int count) {
  __shared__ int low[40], high[40];
  clear(high, 40);
  __syncthreads();
  clear(low, count);
  clear(out, 32);
  __syncthreads();
  out[threadIdx.x] = low[threadIdx.x] + high[threadIdx.x];
}
CASE(shared_overrun_through_a_call) {
  Array<int> out(32);
  two_tables<<<1, 32>>>(out, kFixed ? 40 : 48);
  EXPECT_EACH(out, value == 0);
}

// case: shared_double_buffer_overrun
__global__ void smooth_twice(int* data, int rounds) {
  __shared__ int front[64], back[64];
  int *from = front, *to = back;
  const int t = threadIdx.x;
  from[t] = data[t];
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    to[t] = max(from[t], from[kFixed ? min(t + 1, 63) : t + 1]);  // fault: out-of-bounds
    int* const written = to;
    to = from;
    from = written;
  }
  data[t] = from[t];
}
CASE(shared_double_buffer_overrun) {
  Array<int> data(64, AT_I(i));
  smooth_twice<<<1, 64>>>(data, 1);
  EXPECT_EACH(data, value == std::min(i + 1, 63));
}

// case: local_stack_overflows_into_its_neighbour
__global__ void push_digits(const int* numbers, int* out) {
  int digits[kFixed ? 12 : 6], counts[10] = {}, depth = 0;
  for (int rest = numbers[threadIdx.x]; rest > 0; rest /= 10) {
    digits[depth++] = rest % 10;  // fault: out-of-bounds
  }
  while (depth > 0) ++counts[digits[--depth] & 7];
  out[threadIdx.x] = counts[numbers[threadIdx.x] % 10];
}
CASE(local_stack_overflows_into_its_neighbour) {
  Array<int> numbers(32, AT_I(11111111)), out(32);
  push_digits<<<1, 32>>>(numbers, out);
  EXPECT_EACH(out, value == 8);
}

// case: local_read_lands_in_the_next_array
__global__ void look_up(const int* keys, int* out) {
  int squares[8], cubes[8];
  for (int k = 0; k < 8; ++k) squares[k] = k * k * keys[1], cubes[k] = k * k * k * keys[1];
  const int key = keys[threadIdx.x];
  out[threadIdx.x] = cubes[key % 8] + squares[kFixed ? key % 8 : key];  // fault: out-of-bounds
}
CASE(local_read_lands_in_the_next_array) {
  Array<int> keys(10, AT_I(i)), out(10);
  look_up<<<1, 10>>>(keys, out);
  EXPECT_EACH(out, value == i % 8 * (i % 8) * (i % 8 + 1));
}

// case: constant_taps_one_too_many
__constant__ float taps[5] = {1, 1, 1, 1, 1}, gains[4] = {2, 2, 2, 2};
__global__ void filter(const float* in, float* out, int radius) {
  float sum = 0;
  for (int k = 0; k <= 2 * radius; ++k) sum += taps[k] * in[threadIdx.x + k];  // fault: out-of-bounds
  out[threadIdx.x] = sum * gains[threadIdx.x % 4];
}
// says: taps
CASE(constant_taps_one_too_many) {
  Array<float> in(40, AT_I(1)), out(32);
  filter<<<1, 32>>>(in, out, kFixed ? 2 : 3);
  EXPECT_EACH(out, value == 10);
}

// case: device_variable_overrun
__device__ int per_block[8], after_per_block[8];
__global__ void sign_in() {
  per_block[blockIdx.x] = 1;  // fault: out-of-bounds
  atomicAdd(&after_per_block[blockIdx.x % 8], 1);
}
// says: per_block
CASE(device_variable_overrun) { sign_in<<<kFixed ? 8 : 9, 1>>>(); }

// case: heap_block_overrun
__global__ void scratch_sum(int n, int* out) {
  int* scratch = static_cast<int*>(malloc(n * sizeof(int)));
  for (int k = 0; k < n + !kFixed; ++k) scratch[k] = k;  // fault: out-of-bounds
  out[threadIdx.x] = scratch[threadIdx.x % n];
  free(scratch);
}
CASE(heap_block_overrun) {
  Array<int> out(8);
  scratch_sum<<<1, 8>>>(5, out);
  EXPECT_EACH(out, value == i % 5);
}

// case: row_of_a_pointer_table_is_short
__global__ void fill_rows(int* const* rows) {
  rows[blockIdx.x][threadIdx.x] = 1;  // fault: out-of-bounds
}
CASE(row_of_a_pointer_table_is_short) {
  Array<int> first(32), second(kFixed ? 32 : 31);
  Array<int*> rows(2, AT_I(i == 0 ? first.data() : second.data()));
  fill_rows<<<2, 32>>>(rows);
  EXPECT_EACH(second, value == 1);
}

// case: managed_overrun
__global__ void number(int* out, int n) {
  const int i = thread_index();
  if (kFixed ? i < n : i <= n) out[i] = i;  // fault: out-of-bounds
}
CASE(managed_overrun) {
  int* out;
  cudaMallocManaged(&out, 100 * sizeof(int));
  number<<<1, 128>>>(out, 100);
  cudaDeviceSynchronize();
  cudaFree(out);
}

// case: null_member
struct Optional {
  int* extra;
};
__global__ void use_extra(Optional optional) {
  if (!kFixed || optional.extra != nullptr) optional.extra[threadIdx.x] = 1;  // fault: out-of-bounds
}
// says: null
CASE(null_member) { use_extra<<<1, 32>>>({nullptr}); }

// case: array_in_a_parameter
struct Palette {
  int colours[4];
};
__global__ void colour(Palette palette, int* out) {
  out[threadIdx.x] = palette.colours[kFixed ? threadIdx.x % 4 : threadIdx.x];  // fault: out-of-bounds
}
CASE(array_in_a_parameter) {
  Array<int> out(8);
  colour<<<1, 8>>>({{0, 1, 2, 3}}, out);
  EXPECT_EACH(out, value == i % 4);
}

// case: what_follows_from_a_skipped_read_is_no_second_finding
__global__ void scatter_ratios(const int* targets, const float* in, int n, float* out) {
  const int i = threadIdx.x;
  if (!kFixed || i < n) out[targets[i]] = in[i] / in[i] + i;  // fault: out-of-bounds
}
CASE(what_follows_from_a_skipped_read_is_no_second_finding) {
  Array<int> targets(50, AT_I(i));
  Array<float> in(50, AT_I(2)), out(50);
  scatter_ratios<<<1, 64>>>(targets, in, 50, out);
  EXPECT_EACH(out, value == i + 1);
}

// case: one_thread_too_many_in_four_arrays
__global__ void split_points(const float3* points, int n, double* sums, int2* pairs, short* halves) {
  const int i = thread_index();
  if (kFixed ? i >= n : i > n) return;
  const float3 point = points[i];  // fault: out-of-bounds
  sums[i] = point.x + point.y + point.z;
  pairs[i] = {i, 1};
  halves[2 * i + 1] = 1;
}
CASE(one_thread_too_many_in_four_arrays) {
  split_points<<<2, 64>>>(zeros<float3>(100), 100, zeros<double>(100), zeros<int2>(100), zeros<short>(200));
}

CASES_MAIN
