#include "../case.cuh"

// case: stride_too_long
__global__ void fill_strided(int* out, int n) {
  for (int i = thread_index(); i < n; i += thread_count() * (kFixed ? 1 : 2)) out[i] = 1;
}
// says: stride
CASE(stride_too_long) {
  Array<int> out(1024);
  fill_strided<<<2, 32>>>(out, 1024);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: grid_dimensions_swapped
__global__ void shade(float* image, int width, int height) {
  const int x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) image[y * width + x] = 1;
}
CASE(grid_dimensions_swapped) {
  Array<float> image(96 * 32);
  shade<<<kFixed ? dim3(6, 2) : dim3(2, 6), dim3(16, 16)>>>(image, 96, 32);
  EXPECT_EACH(image, value == 1);  // fault: unwritten-output
}

// case: tail_of_a_vectorised_copy
__global__ void copy_quads(const int* in, int* out, int n) {
  const int i = thread_index();
  if (i < n / 4) reinterpret_cast<int4*>(out)[i] = reinterpret_cast<const int4*>(in)[i];
  if (kFixed && i < n % 4) out[n - 1 - i] = in[n - 1 - i];
}
CASE(tail_of_a_vectorised_copy) {
  Array<int> in(203, AT_I(i)), out(203);
  copy_quads<<<1, 64>>>(in, out, 203);
  EXPECT_EACH(out, value == i);  // fault: unwritten-output
}

// case: count_loaded_from_memory
__global__ void fill_counted(const int* count, int* out) {
  if (thread_index() < *count) out[thread_index()] = 1;
}
CASE(count_loaded_from_memory) {
  Array<int> count(1, AT_I(300)), out(300);
  fill_counted<<<kFixed ? 3 : 2, 128>>>(count, out);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: last_element_left_out
__global__ void negate(const int* in, int* out, int n) {
  const int i = thread_index();
  if (i < (kFixed ? n : n - 1)) out[i] = -in[i];
}
CASE(last_element_left_out) {
  Array<int> in(100, AT_I(i)), out(100);
  negate<<<1, 128>>>(in, out, 100);
  EXPECT_EACH(out, value == -i);  // fault: unwritten-output
}

// case: each_thread_writes_one_of_its_two
__global__ void fill_pairs(int* out) {
  out[2 * thread_index()] = 1;
  if (kFixed) out[2 * thread_index() + 1] = 1;
}
CASE(each_thread_writes_one_of_its_two) {
  Array<int> out(256);
  fill_pairs<<<2, 64>>>(out);
  EXPECT_EACH(out, value == 1);  // fault: unwritten-output
}

// case: wrong_buffer_downloaded
__global__ void fill_ones(int* out) { out[threadIdx.x] = 1; }
CASE(wrong_buffer_downloaded) {
  Array<int> filled(32), spare(32);
  fill_ones<<<1, 32>>>(filled);
  int result[32];
  cudaMemcpy(result, kFixed ? filled : spare, sizeof(result), cudaMemcpyDeviceToHost);  // fault: unwritten-output
  EXPECT(result[31] == 1);
}

// case: more_partial_sums_than_blocks
__global__ void partial_sums(const int* in, int* partial) {
  const int sum = __reduce_add_sync(kAllLanes, in[thread_index()]);
  if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}
CASE(more_partial_sums_than_blocks) {
  Array<int> in(256, AT_I(1)), partial(kFixed ? 8 : 32);
  partial_sums<<<8, 32>>>(in, partial);
  EXPECT_EACH(partial, value == 32);  // fault: unwritten-output
}

// case: rows_of_a_pitched_image_left_out
__global__ void fill_pitched(char* image, size_t pitch) {
  reinterpret_cast<float*>(image + blockIdx.x * pitch)[threadIdx.x] = 1;
}
// says: rows 8 to 9
CASE(rows_of_a_pitched_image_left_out) {
  char* image;
  size_t pitch;
  float result[10][50];
  cudaMallocPitch(&image, &pitch, sizeof(result[0]), 10);
  fill_pitched<<<kFixed ? 10 : 8, 50>>>(image, pitch);
  cudaMemcpy2D(result, 200, image, pitch, 200, 10, cudaMemcpyDeviceToHost);  // fault: unwritten-output
  EXPECT(result[9][49] == 1);
  cudaFree(image);
}

// case: loop_bound_from_the_data_does_not_excuse_a_short_grid
__global__ void collatz_steps(const int* starts, int* steps) {
  int count = 0;
  for (int x = starts[thread_index()]; x != 1; ++count) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  steps[thread_index()] = count;
}
CASE(loop_bound_from_the_data_does_not_excuse_a_short_grid) {
  Array<int> starts(96, AT_I(1 << i % 8)), steps(96);
  collatz_steps<<<kFixed ? 3 : 2, 32>>>(starts, steps);
  EXPECT_EACH(steps, value == i % 8);  // fault: unwritten-output
}

// case: pixels_beyond_a_grid_that_was_rounded_down
__global__ void paint(uchar4* image, int width) {
  image[(blockIdx.y * blockDim.y + threadIdx.y) * width + thread_index()] = make_uchar4(1, 2, 3, 4);
}
CASE(pixels_beyond_a_grid_that_was_rounded_down) {
  const int width = kFixed ? 96 : 100;
  Array<uchar4> image(width * 32);
  paint<<<dim3(width / 16, 2), dim3(16, 16)>>>(image, width);
  EXPECT_EACH(image, value.w == 4);  // fault: unwritten-output
}

// case: second_dimension_of_the_grid_forgotten
// says: too few threads
CASE(second_dimension_of_the_grid_forgotten) {
  Array<uchar4> image(64 * 48);
  paint<<<dim3(4, kFixed ? 3 : 1), dim3(16, 16)>>>(image, 64);
  EXPECT_EACH(image, value.w == 4);  // fault: unwritten-output
}

// case: one_short_grid_for_four_outputs
__global__ void fill_four(int n, int* a, int* b, int* c, int* d) {
  if (const int i = thread_index(); i < n) a[i] = b[i] = c[i] = d[i] = 1;
}
CASE(one_short_grid_for_four_outputs) {
  Array<int> a(100), b(100), c(100), d(100);
  fill_four<<<kFixed ? 4 : 3, 32>>>(100, a, b, c, d);
  EXPECT_EACH(a, value == 1);  // fault: unwritten-output
  EXPECT_EACH(b, value == 1);
  EXPECT_EACH(c, value == 1);
  EXPECT_EACH(d, value == 1);
}

CASES_MAIN
