// Kernels that each stress one rule of the time model, at several settings. The fitted constants answer to them.
#include <cuda_fp16.h>

#include "cases.cuh"

namespace {

template <class T>
__global__ void copy(const T* in, T* out) {
  out[thread_index()] = in[thread_index()];
}

template <class T>
__global__ void read(const T* in, unsigned* out) {
  const T value = in[thread_index()];
  unsigned sum = 0;
  for (size_t word = 0; word < sizeof value / 4; ++word) sum += reinterpret_cast<const unsigned*>(&value)[word];
  if (sum == 1) *out = sum;
}

template <class T>
__global__ void fill(T* out) {
  out[thread_index()] = T{};
}

template <class T>
__global__ void scatter(T* out, unsigned mask) {
  out[scramble(thread_index()) & mask] = T{1};
}

template <class T>
__global__ void gather(const T* in, T* out, unsigned mask) {
  out[thread_index()] = in[scramble(thread_index()) & mask];
}

// Each thread has a run of elements to itself.
template <class T>
__global__ void fill_runs(T* out, int run) {
  for (int k = 0; k < run; ++k) out[thread_index() * run + k] = T(k);
}

template <class T>
__global__ void sum_runs(const T* in, unsigned* out, int run) {
  unsigned sum = 0;
  for (int k = 0; k < run; ++k) sum += in[thread_index() * run + k];
  out[thread_index()] = sum;
}

template <class T>
__global__ void add_in_shared(T* out, unsigned mask, int trips) {
  __shared__ T bins[1024];
  for (int bin = threadIdx.x; bin < 1024; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
  for (int k = 0; k < trips; ++k) atomicAdd(&bins[scramble(thread_index() * trips + k) & mask], T(k + 2));
  __syncthreads();
  out[thread_index()] = bins[threadIdx.x];
}

template <class T, bool InOrder>
__global__ void add_in_global(T* bins, unsigned mask) {
  atomicAdd(&bins[(InOrder ? thread_index() : scramble(thread_index())) & mask], T(threadIdx.x));
}

template <class T>
__global__ void add_to_one(T* total) {
  atomicAdd(total, T(threadIdx.x));
}

__global__ void add_by_swapping(unsigned* bins, unsigned mask, unsigned every) {
  if (threadIdx.x % every != 0) return;
  unsigned* bin = &bins[scramble(thread_index()) & mask];
  for (unsigned seen = *bin, expected = ~seen; seen != expected;) {
    expected = seen;
    seen = atomicCAS(bin, expected, expected + 1);
  }
}

__global__ void add_under_lock(unsigned* locks, volatile unsigned* bins, unsigned mask, unsigned every) {
  if (threadIdx.x % every != 0) return;
  const unsigned bin = (scramble(thread_index()) & mask) * 32;
  for (bool done = false; !done;) {
    if (atomicCAS(&locks[bin], 0x01010101, 0) != 0x01010101) continue;
    __threadfence();
    bins[bin] = bins[bin] + 1;
    __threadfence();
    atomicExch(&locks[bin], 0x01010101);
    done = true;
  }
}

template <int Words>
__global__ void index_local(unsigned* out, unsigned lane_mask, int trips) {
  unsigned table[Words];
  for (int i = 0; i < Words; ++i) table[i] = i;
  unsigned sum = 0;
  for (int k = 0; k < trips; ++k) sum += table[scramble((threadIdx.x & lane_mask) * trips + k) % Words]++;
  out[thread_index()] = sum;
}

__constant__ float coefficients[16384];

__global__ void read_constants(float* out, int count, int rounds, int warp_step) {
  float v = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    const int first = threadIdx.x / 32 * warp_step;
    for (int k = 0; k < count; ++k) v = v * 0.5F + coefficients[first + k];
  }
  out[thread_index()] = v;
}

__global__ void chain_doubles(double* out, int trips) {
  double v = thread_index();
  for (int k = 0; k < trips; ++k) v = sqrt(v + 2) + 3 / (v + 2) + exp(-v);
  out[thread_index()] = v;
}

__global__ void divide_integers(unsigned long long* out, unsigned long long first, int trips) {
  unsigned long long v = first + thread_index();
  for (int k = 0; k < trips; ++k) v += v / (threadIdx.x + k + 1000);
  out[thread_index()] = v;
}

__global__ void sum_by_tree(const float* in, float* out) {
  __shared__ float part[1024];
  part[threadIdx.x] = in[thread_index()];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

__global__ void sum_strided(const float* in, float* out, unsigned count) {
  float sum = 0;
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += in[i];
  out[thread_index()] = sum;
}

// Lanes in groups of `group` read the same element of shared memory.
template <class T>
__global__ void broadcast(float* out, unsigned group, unsigned period) {
  __shared__ T table[512];
  table[threadIdx.x] = table[threadIdx.x + 256] = T{};
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 64; ++k) {
    const T value = table[k * 4 + threadIdx.x % 32 / group % period];
    for (size_t word = 0; word < sizeof value / 4; ++word) sum += reinterpret_cast<const float*>(&value)[word];
  }
  out[thread_index()] = sum;
}

__global__ void every_third(const float* in, float* out) {
  const int i = thread_index();
  if (i % 3 == 0) out[i] = in[2 * i];
}

std::vector<Case> cases;

void add(const char* name, long first, long second, std::function<void()> launch) {
  cases.push_back({name + ("/" + std::to_string(first)) + "/" + std::to_string(second), std::move(launch)});
}

template <class T>
T* as(unsigned* words) {
  return reinterpret_cast<T*>(words);
}

void add_streams(unsigned* in, unsigned* out) {
  for (const int megabytes : {8, 12, 16, 20, 24, 32, 64}) {
    const int blocks = megabytes * kMega / 16 / 256;
    add("copy", 16, megabytes, launch(copy<uint4>, blocks, 256, as<uint4>(in), as<uint4>(out)));
    add("read", 16, 2 * megabytes, launch(read<uint4>, 2 * blocks, 256, as<uint4>(in), out));
    add("fill", 16, 2 * megabytes, launch(fill<uint4>, 2 * blocks, 256, as<uint4>(out)));
  }
  for (const int threads : {128, 256, 1024}) {
    add("copy_words", threads, 32, launch(copy<unsigned>, 8 * kMega / threads, threads, in, out));
    add("copy_words", threads, 8, launch(copy<unsigned>, 2 * kMega / threads, threads, in, out));
    add("tree", threads, 8, launch(sum_by_tree, 2 * kMega / threads, threads, as<float>(in), as<float>(out)));
  }
  for (const int blocks : {32, 132, 1056}) {
    for (const unsigned mega : {2, 16})
      add("strided", blocks, mega, launch(sum_strided, blocks, 256, as<float>(in), as<float>(out), mega * kMega));
  }
  add("every_third", 0, 0, launch(every_third, 8192, 256, as<float>(in), as<float>(out)));
}

void add_scattered(unsigned* in, unsigned* out) {
  auto *in_bytes = as<unsigned char>(in), *out_bytes = as<unsigned char>(out);
  for (const unsigned kilobytes : {64, 4096, 131072}) {
    add("scatter", 1, kilobytes, launch(scatter<unsigned char>, 4096, 256, out_bytes, kilobytes * 1024 - 1));
    add("scatter", 4, kilobytes, launch(scatter<unsigned>, 4096, 256, out, kilobytes * 256 - 1));
    add("gather", 1, kilobytes, launch(gather<unsigned char>, 4096, 256, in_bytes, out_bytes, kilobytes * 1024 - 1));
  }
  for (const int run : {3, 16, 128}) {
    add("fill_runs", 1, run, launch(fill_runs<unsigned char>, 16384 / run, 256, out_bytes, run));
    add("fill_runs", 4, run, launch(fill_runs<unsigned>, 16384 / run, 256, out, run));
    add("sum_runs", 1, run, launch(sum_runs<unsigned char>, 32768 / run, 256, in_bytes, out, run));
    add("sum_runs", 4, run, launch(sum_runs<unsigned>, 16384 / run, 256, in, out, run));
  }
}

void add_atomics(unsigned* in, unsigned* out) {
  for (const unsigned bins : {1, 16, 1024}) {
    add("shared_atomic_int", bins, 0, launch(add_in_shared<unsigned>, 1056, 256, out, bins - 1, 16));
    add("shared_atomic_float", bins, 256, launch(add_in_shared<float>, 1056, 256, as<float>(out), bins - 1, 4));
    add("shared_atomic_float", bins, 32, launch(add_in_shared<float>, 1056, 32, as<float>(out), bins - 1, 16));
    add("shared_atomic_double", bins, 256, launch(add_in_shared<double>, 264, 256, as<double>(out), bins - 1, 4));
    add("swap", bins, 1, launch(add_by_swapping, 8, 128, out, bins - 1, 1U));
    add("swap", bins, 32, launch(add_by_swapping, 128, 128, out, bins - 1, 32U));
    add("lock", bins, 1, launch(add_under_lock, 8, 128, in, out, bins - 1, 1U));
    add("lock", bins, 32, launch(add_under_lock, 128, 128, in, out, bins - 1, 32U));
  }
  for (const unsigned bins : {8, 256, 8192, kMega}) {
    add("atomic_int", bins, 0, launch(add_in_global<unsigned, false>, 1024, 256, out, bins - 1));
    add("atomic_float", bins, 0, launch(add_in_global<float, false>, 1024, 256, as<float>(out), bins - 1));
    add("atomic_float", bins, 1, launch(add_in_global<float, true>, 8192, 256, as<float>(out), bins - 1));
    add("atomic_double", bins, 1, launch(add_in_global<double, true>, 8192, 256, as<double>(out), bins - 1));
  }
  add("total_int", 0, 0, launch(add_to_one<unsigned>, 4096, 256, out));
  add("total_long", 0, 0, launch(add_to_one<unsigned long long>, 256, 256, as<unsigned long long>(out)));
  add("total_float", 0, 0, launch(add_to_one<float>, 256, 256, as<float>(out)));
  add("total_double", 0, 0, launch(add_to_one<double>, 256, 256, as<double>(out)));
  add("total_half", 0, 0, launch(add_to_one<__half>, 16, 256, as<__half>(out)));
}

void add_multiprocessor(unsigned* out) {
  for (const unsigned lanes : {1, 32}) {
    add("local", 16, lanes, launch(index_local<16>, 1056, 256, out, lanes - 1, 32));
    add("local", 64, lanes, launch(index_local<64>, 1056, 256, out, lanes - 1, 32));
    add("local", 256, lanes, launch(index_local<256>, 528, 256, out, lanes - 1, 32));
  }
  for (const int step : {0, 1024}) {
    for (const int count : {64, 1024})
      add("constants", count, step, launch(read_constants, 264, 256, as<float>(out), count, 1024 / count, step));
  }
  for (const int blocks : {132, 1056}) {
    add("doubles", blocks, 0, launch(chain_doubles, blocks, 128, as<double>(out), 32));
    for (const int bits : {20, 50})
      add("divide", blocks, bits, launch(divide_integers, blocks, 128, as<unsigned long long>(out), 1ULL << bits, 64));
  }
  for (const auto [group, period] : {std::pair(32U, 1U), {16U, 2U}, {4U, 8U}, {1U, 8U}, {1U, 16U}}) {
    add("broadcast_8", group, period, launch(broadcast<float2>, 1056, 256, as<float>(out), group, period));
    add("broadcast_16", group, period, launch(broadcast<float4>, 1056, 256, as<float>(out), group, period));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Buffer<unsigned> in(32 * kMega), out(32 * kMega);
  add_streams(in, out);
  add_scattered(in, out);
  add_atomics(in, out);
  add_multiprocessor(out);
  return run_cases(cases, argc, argv);
}
