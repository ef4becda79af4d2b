// Correct kernels for test_mutants.py, each named as its case. Every `if` here counts as a guard.
#include <climits>

#include "case.cuh"

// case: tiled_product
__global__ void tiled_product(const float* a, const float* b, float* c, int n) {
  __shared__ float left[8][8], right[8][8];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 8 + x, row = blockIdx.y * 8 + y;
  float sum = 0;
  for (int start = 0; start < n; start += 8) {
    float from_a = 0, from_b = 0;
    if (row < n && start + x < n) from_a = a[row * n + start + x];
    if (column < n && start + y < n) from_b = b[(start + y) * n + column];
    left[y][x] = from_a;
    right[y][x] = from_b;
    __syncthreads();
    for (int k = 0; k < 8; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row >= n) return;
  if (column >= n) return;
  c[row * n + column] = sum;
}
CASE(tiled_product) {
  Array<float> a(13 * 13, AT_I(1)), b(13 * 13, AT_I(2)), c(13 * 13);
  tiled_product<<<dim3(2, 2), dim3(8, 8)>>>(a, b, c, 13);
  EXPECT_EACH(c, value == 26);
}

// case: tree_sum
__global__ void tree_sum(const int* in, int n, int* total) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = 0;
  if (thread_index() < n) sums[t] = in[thread_index()];
  __syncthreads();
  for (int half = 64; half >= 32; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    __syncthreads();
  }
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    __syncwarp();
  }
  if (t == 0) atomicAdd(total, sums[0]);
}
CASE(tree_sum) {
  Array<int> in(300, AT_I(1));
  const auto total = zeros<int>(1);
  tree_sum<<<3, 128>>>(in, 300, total);
  EXPECT(total.first() == 300);
}

// case: block_scan
__global__ void block_scan(int* data, int n) {
  __shared__ int sums[64];
  const int t = threadIdx.x;
  if (t < n) sums[t] = data[t];
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    int left = 0;
    if (t >= step) left = sums[t - step];
    __syncthreads();
    sums[t] += left;
  }
  __syncthreads();  // harmless without its barrier or scope: each thread reads only the sum that it wrote
  if (t < n) data[t] = sums[t];
}
CASE(block_scan) {
  Array<int> data(50, AT_I(1));
  block_scan<<<1, 64>>>(data, 50);
  EXPECT_EACH(data, value == i + 1);
}

// case: histogram
__global__ void histogram(const int* keys, int n, int* counts) {
  __shared__ int bins[10];
  if (threadIdx.x < 10) bins[threadIdx.x] = 0;
  __syncthreads();
  if (thread_index() < n) atomicAdd(&bins[keys[thread_index()]], 1);
  __syncthreads();
  if (threadIdx.x < 10) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}
CASE(histogram) {
  Array<int> keys(250, AT_I(i % 10));
  const auto counts = zeros<int>(10);
  histogram<<<4, 64>>>(keys, 250, counts);
  EXPECT_EACH(counts, value == 25);
}

// case: stencil
__global__ void stencil(const float* in, int n, float* out) {
  __shared__ float tile[66];
  const int t = threadIdx.x, i = thread_index();
  tile[t + 1] = in[min(i, n - 1)];
  if (t == 0) tile[0] = in[max(i - 1, 0)];
  if (t == 63) tile[65] = in[min(i + 1, n - 1)];
  __syncthreads();
  if (i >= n) return;
  out[i] = tile[t] + tile[t + 1] + tile[t + 2];
}
CASE(stencil) {
  Array<float> in(150, AT_I(i)), out(150);
  stencil<<<3, 64>>>(in, 150, out);
  EXPECT_EACH(out, value == 3 * i + (i == 0) - (i == 149));
}

// case: bitonic_sort
__global__ void bitonic_sort(int* data) {
  __shared__ int keys[64];
  const int t = threadIdx.x;
  keys[t] = data[t];
  __syncthreads();  // harmless without its scope: the first step stays within a warp
  for (int size = 2; size <= 64; size *= 2) {
    for (int step = size / 2; step > 0; step /= 2) {
      const int other = t ^ step, low = min(keys[t], keys[other]), high = max(keys[t], keys[other]);
      __syncthreads();
      keys[t] = (t < other) == ((t & size) == 0) ? low : high;
      __syncthreads();
    }
  }
  data[t] = keys[t];
}
CASE(bitonic_sort) {
  Array<int> data(64, AT_I(i * 37 % 64));
  bitonic_sort<<<1, 64>>>(data);
  EXPECT_EACH(data, value == i);
}

// case: last_block_sum
__global__ void last_block_sum(int* partial, int* tickets, int* total) {
  __shared__ bool is_last;
  partial[thread_index()] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (int i = threadIdx.x; i < thread_count(); i += blockDim.x)
    atomicAdd(total, partial[i]);  // harmless without its scope: only one block adds
}
CASE(last_block_sum) {
  const auto total = zeros<int>(1);
  last_block_sum<<<4, 64>>>(zeros<int>(256), zeros<int>(1), total);
  EXPECT(total.first() == 256);
}

// case: locked_rows
__global__ void locked_rows(int* lock, int* row) {
  if (threadIdx.x == 0) {  // shows elsewhere without its guard, as a hang
    while (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
  }
  __syncthreads();
  row[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicExch(lock, 0);
  }
}
CASE(locked_rows) {
  const auto row = zeros<int>(64);
  locked_rows<<<4, 64>>>(zeros<int>(1), row);
  EXPECT_EACH(row, value == 4);
}

// case: chained_blocks
__global__ void chained_blocks(volatile int* ready, int* sums) {
  const int block = blockIdx.x;
  int before = 0;
  if (block > 0) {
    while (ready[block - 1] == 0) continue;
    __threadfence();
    before = sums[block - 1];
  }
  sums[block] = before + 1;
  __threadfence();
  ready[block] = 1;
}
CASE(chained_blocks) {
  const auto sums = zeros<int>(6);
  chained_blocks<<<6, 1>>>(zeros<int>(6), sums);
  EXPECT_EACH(sums, value == i + 1);
}

// case: message_between_warps
__global__ void message_between_warps(int* out) {
  __shared__ int message;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;  // harmless without its guard: the stores are equal
  __syncthreads();
  if (threadIdx.x == 0) {
    message = *out;
    __threadfence_block();
    ready = 1;
  }
  if (threadIdx.x == 32) {  // harmless without its guard: the stores are equal
    while (ready == 0) continue;
    __threadfence_block();
    *out = message + 1;
  }
}
CASE(message_between_warps) {
  const auto out = zeros<int>(1);
  message_between_warps<<<1, 64>>>(out);
  EXPECT(out.first() == 1);
}

// case: queued_by_blocks
__global__ void queued_by_blocks(const int* in, int n, int* count, int* out) {
  __shared__ int queue[64], queued, base;
  if (threadIdx.x == 0) queued = 0;  // harmless without its guard: the stores are equal
  __syncthreads();
  if (thread_index() < n) queue[atomicAdd(&queued, 1)] = in[thread_index()];
  __syncthreads();
  if (threadIdx.x == 0) base = atomicAdd(count, queued);
  __syncthreads();
  if (threadIdx.x < queued) out[base + threadIdx.x] = queue[threadIdx.x];
}
CASE(queued_by_blocks) {
  Array<int> in(150, AT_I(7)), out(150);
  queued_by_blocks<<<3, 64>>>(in, 150, zeros<int>(1), out);
  EXPECT_EACH(out, value == 7);
}

// case: smallest_by_warps
__global__ void smallest_by_warps(const int* in, int n, int* smallest) {
  __shared__ int per_warp[3];
  const int t = threadIdx.x;
  int least = INT_MAX;
  if (thread_index() < n) least = in[thread_index()];
  for (int step = 16; step > 0; step /= 2) least = min(least, __shfl_down_sync(kAllLanes, least, step));
  if (t % 32 == 0) per_warp[t / 32] = least;
  __syncthreads();
  if (t < 3) atomicMin(smallest, per_warp[t]);
}
CASE(smallest_by_warps) {
  Array<int> in(150, AT_I(200 - i)), smallest(1, AT_I(INT_MAX));
  smallest_by_warps<<<2, 96>>>(in, 150, smallest);
  EXPECT(smallest.first() == 51);
}

// case: hashed_keys
__global__ void hashed_keys(const int* words, int n, int* keys, int* counts) {
  if (thread_index() >= n) return;
  const int key = words[thread_index()];
  int slot = key * 4 % 16;
  for (int old; (old = atomicCAS(&keys[slot], 0, key)) != 0 && old != key;) slot = (slot + 1) % 16;
  atomicAdd(&counts[slot], 1);
}
CASE(hashed_keys) {
  const auto counts = zeros<int>(16);
  hashed_keys<<<2, 64>>>(Array<int>(120, AT_I(1 + i % 8)), 120, zeros<int>(16), counts);
  EXPECT_EACH(counts, value == 0 || value == 15);
}

// case: long_sum
__global__ void long_sum(const float* in, int n, float* total) {
  using Sum = float;
  Sum sum = 0;
  for (int i = 0; i < n; ++i) sum += Sum(in[i]);
  *total = sum;
}
CASE(long_sum) {
  Array<float> total(1);
  long_sum<<<1, 1>>>(Array<float>(8192, AT_I(1)), 8192, total);
  EXPECT(total.first() == 8192);
}

// case: squares
__global__ void squares(const float* in, float* out) {
  using Square = float;
  out[threadIdx.x] = Square(in[threadIdx.x]) * Square(in[threadIdx.x]);
}
CASE(squares) {
  Array<float> out(32);
  squares<<<1, 32>>>(Array<float>(32, AT_I(10 * i)), out);
  EXPECT_EACH(out, value == 100 * i * i);
}

// case: variance
__global__ void variance(const float* in, int n, float* out) {
  using Moment = double;
  Moment first = 0, second = 0;
  for (int i = 0; i < n; ++i) first += in[i], second += Moment(in[i]) * in[i];
  *out = second / n - Moment(first / n) * (first / n);
}
CASE(variance) {
  Array<float> out(1);
  variance<<<1, 1>>>(Array<float>(64, AT_I(i % 2 == 0 ? 2999.3F : 3001.3F)), 64, out);
  EXPECT(near(out.first(), 1, 1e-3));
}

CASES_MAIN
