#include "../case.cuh"

// case: shared_bins_not_cleared
__global__ void histogram(const int* keys, int* out) {
  __shared__ int bins[16];
  if (kFixed && threadIdx.x < 16) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[keys[threadIdx.x]], 1);  // fault: uninitialized
  __syncthreads();
  if (threadIdx.x < 16) out[threadIdx.x] = bins[threadIdx.x];
}
// says: `bins`
CASE(shared_bins_not_cleared) {
  Array<int> keys(64, AT_I(i % 16)), out(16);
  histogram<<<1, 64>>>(keys, out);
  EXPECT_EACH(out, value == 4);
}

// case: memset_counted_in_elements
__global__ void visit(int* visited, int* order) {
  const int i = thread_index();
  if (visited[i] == 0) atomicAdd(order, 1);  // fault: uninitialized
}
CASE(memset_counted_in_elements) {
  Array<int> visited(256);
  const auto order = zeros<int>(1);
  cudaMemset(visited, 0, kFixed ? 256 * sizeof(int) : 256);
  visit<<<2, 128>>>(visited, order);
  EXPECT(order.first() == 256);
}

// case: indices_uploaded_in_part
__global__ void gather(const int* indices, const int* in, int* out) {
  out[threadIdx.x] = in[indices[threadIdx.x]];  // fault: uninitialized
}
CASE(indices_uploaded_in_part) {
  Array<int> indices(64), in(64, AT_I(5)), out(64);
  const std::vector<int> wanted(64, 3);
  cudaMemcpy(indices, wanted.data(), (kFixed ? 64 : 60) * sizeof(int), cudaMemcpyHostToDevice);
  gather<<<1, 64>>>(indices, in, out);
  EXPECT_EACH(out, value == 5);
}

// case: local_counts_not_cleared
__global__ void count_residues(const int* in, int n, int* out) {
  int counts[8];
  for (int k = 0; kFixed && k < 8; ++k) counts[k] = 0;
  for (int k = 0; k < n; ++k) counts[in[k] % 8] += 1;  // fault: uninitialized
  out[threadIdx.x] = counts[threadIdx.x];
}
CASE(local_counts_not_cleared) {
  Array<int> in(16, AT_I(i)), out(8);
  count_residues<<<1, 8>>>(in, 16, out);
  EXPECT_EACH(out, value == 2);
}

// case: beta_of_zero_still_reads_the_output
__global__ void scale_and_add(const float* x, float beta, float* y) {
  const int i = threadIdx.x;
  y[i] = kFixed && beta == 0 ? x[i] : x[i] + beta * y[i];  // fault: uninitialized
}
CASE(beta_of_zero_still_reads_the_output) {
  Array<float> x(32, AT_I(i)), y(32);
  scale_and_add<<<1, 32>>>(x, 0, y);
  EXPECT_EACH(y, value == i);
}

// case: halo_never_loaded
__global__ void blur(const float* in, float* out) {
  __shared__ float tile[66];
  const int t = threadIdx.x + 1;
  tile[t] = in[t - 1];
  if (kFixed && t == 1) tile[0] = tile[65] = 1;
  __syncthreads();
  out[t - 1] = tile[t - 1] + tile[t] + tile[t + 1];  // fault: uninitialized
}
CASE(halo_never_loaded) {
  Array<float> in(64, AT_I(1)), out(64);
  blur<<<1, 64>>>(in, out);
  EXPECT_EACH(out, value == 3);
}

// case: field_forgotten_three_kernels_earlier
struct Particle {
  float position, speed;
};
__global__ void place(Particle* particles) {
  particles[threadIdx.x].position = threadIdx.x;
  if (kFixed) particles[threadIdx.x].speed = 1;
}
__global__ void reorder(const Particle* from, Particle* to) { to[threadIdx.x] = from[31 - threadIdx.x]; }
__global__ void advance(const Particle* particles, float* positions) {
  positions[threadIdx.x] = particles[threadIdx.x].position + particles[threadIdx.x].speed;  // fault: uninitialized
}
CASE(field_forgotten_three_kernels_earlier) {
  Array<Particle> placed(32), reordered(32), copied(32);
  Array<float> positions(32);
  place<<<1, 32>>>(placed);
  reorder<<<1, 32>>>(placed, reordered);
  cudaMemcpy(copied, reordered, 32 * sizeof(Particle), cudaMemcpyDeviceToDevice);
  advance<<<1, 32>>>(copied, positions);
  EXPECT_EACH(positions, value == 32 - i);
}

// case: maximum_starts_from_nothing
__global__ void find_maximum(const int* in, int* maximum) {
  atomicMax(maximum, in[thread_index()]);  // fault: uninitialized
}
CASE(maximum_starts_from_nothing) {
  Array<int> in(128, AT_I(i)), maximum(1);
  if (kFixed) cudaMemset(maximum, 0, sizeof(int));
  find_maximum<<<2, 64>>>(in, maximum);
  EXPECT(maximum.first() == 127);
}

// case: bits_ored_into_fresh_words
__global__ void mark_even(unsigned* bitmap) {
  if (threadIdx.x % 2 == 0) atomicOr(&bitmap[threadIdx.x / 32], 1u << threadIdx.x % 32);  // fault: uninitialized
}
CASE(bits_ored_into_fresh_words) {
  Array<unsigned> bitmap(4);
  if (kFixed) cudaMemset(bitmap, 0, 16);
  mark_even<<<1, 128>>>(bitmap);
  EXPECT_EACH(bitmap, value == 0x55555555);
}

// case: slots_of_absent_warps
__global__ void block_sum(const int* in, int* out) {
  __shared__ int per_warp[32];
  const int sum = __reduce_add_sync(kAllLanes, in[threadIdx.x]);
  if (lane_index() == 0) per_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  int total = !kFixed || threadIdx.x < blockDim.x / 32 ? per_warp[threadIdx.x] : 0;
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(kAllLanes, total, step);  // fault: uninitialized
  if (threadIdx.x == 0) *out = total;
}
CASE(slots_of_absent_warps) {
  Array<int> in(128, AT_I(1)), out(1);
  block_sum<<<1, 128>>>(in, out);
  EXPECT(out.first() == 128);
}

// case: shared_memory_expected_to_outlive_its_block
__global__ void carry_over(int* out) {
  __shared__ int carried;
  if (kFixed || blockIdx.x == 0) carried = 10;
  __syncthreads();
  out[blockIdx.x] = carried + blockIdx.x;  // fault: uninitialized
  __syncthreads();
  carried = out[0 + blockIdx.x];
}
CASE(shared_memory_expected_to_outlive_its_block) {
  Array<int> out(4);
  carry_over<<<4, 1>>>(out);
  EXPECT_EACH(out, value == 10 + i);
}

// case: printed
__global__ void show(const int* values) {
  printf("%.0d", values[0]);  // fault: uninitialized
}
CASE(printed) {
  Array<int> values(1);
  if (kFixed) cudaMemset(values, 0, sizeof(int));
  show<<<1, 1>>>(values);
}

// case: heap_block_read_before_written
__global__ void sum_scratch(int n, int* out) {
  int* scratch = static_cast<int*>(malloc(n * sizeof(int)));
  for (int k = kFixed ? 0 : 1; k < n; ++k) scratch[k] = k;
  int sum = 0;
  for (int k = 0; k < n; ++k) sum += scratch[k];  // fault: uninitialized
  *out = sum;
  free(scratch);
}
CASE(heap_block_read_before_written) {
  Array<int> out(1);
  sum_scratch<<<1, 1>>>(5, out);
  EXPECT(out.first() == 10);
}

// case: border_of_the_second_buffer
__global__ void relax(const float* from, float* to) {
  const int i = threadIdx.x + 1;
  to[i] = (from[i - 1] + from[i + 1]) / 2;  // fault: uninitialized
}
CASE(border_of_the_second_buffer) {
  Array<float> even(34, AT_I(1)), odd(34);
  if (kFixed) cudaMemcpy(odd, even, 34 * sizeof(float), cudaMemcpyDeviceToDevice);
  for (int step = 0; step < 10; ++step) {
    relax<<<1, 32>>>(even, odd);
    relax<<<1, 32>>>(odd, even);
  }
  EXPECT_EACH(even, value == 1);
}

// case: clamped_by_a_select
__global__ void rectify(const float* in, float* out) {
  out[threadIdx.x] = in[threadIdx.x] > 0.5f ? 1.0f : 0.0f;  // fault: uninitialized
}
CASE(clamped_by_a_select) {
  Array<float> in(32), out(32);
  if (kFixed) cudaMemset(in, 0, 32 * sizeof(float));
  rectify<<<1, 32>>>(in, out);
  EXPECT_EACH(out, value == 0);
}

// case: comparison_that_the_unset_half_decides
__global__ void flag_large(const unsigned* words, int* flags) {
  if (words[threadIdx.x] > 1000) flags[threadIdx.x] = 1;  // fault: uninitialized
}
CASE(comparison_that_the_unset_half_decides) {
  Array<unsigned> words(32);
  cudaMemset2D(reinterpret_cast<char*>(words.data()) + (kFixed ? 0 : 2), 4, 0, kFixed ? 4 : 2, 32);
  const auto flags = zeros<int>(32);
  flag_large<<<1, 32>>>(words, flags);
  EXPECT_EACH(flags, value == 0);
}

// case: result_in_managed_memory
__global__ void double_up(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x] * 3;  // fault: uninitialized
}
CASE(result_in_managed_memory) {
  Array<int> in(32);
  int* out;
  cudaMallocManaged(&out, 32 * sizeof(int));
  if (kFixed) cudaMemset(in, 0, 32 * sizeof(int));
  double_up<<<1, 32>>>(in, out);
  cudaDeviceSynchronize();
  EXPECT(out[7] == 0);
  cudaFree(out);
}

// case: product_by_compare_and_swap_not_started
__global__ void multiply_all(unsigned* product) {
  unsigned seen = *product, guess;
  do {
    guess = seen;
    seen = atomicCAS(product, guess, guess * (threadIdx.x + 1));  // fault: uninitialized
  } while (seen != guess);
}
CASE(product_by_compare_and_swap_not_started) {
  Array<unsigned> product(1);
  const unsigned one = 1;
  if (kFixed) cudaMemcpy(product, &one, sizeof one, cudaMemcpyHostToDevice);
  multiply_all<<<1, 5>>>(product);
  EXPECT(product.first() == 120);
}

CASES_MAIN
