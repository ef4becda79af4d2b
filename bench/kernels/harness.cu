#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>

#include "harness.hpp"
#include "warpwise/range.cuh"

namespace warpwise::bench {
namespace {

constexpr int kBatches = 9;
constexpr int kBlocks = 2048;
constexpr int kThreads = 256;

// SplitMix64.
__device__ uint64_t random_bits(uint64_t position) {
  uint64_t bits = (position + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

struct Uniform {
  __device__ void operator()(float& value, uint64_t bits) const { value = bits * 0x1p-64F; }
  __device__ void operator()(double& value, uint64_t bits) const { value = bits * 0x1p-64; }
  __device__ void operator()(uint32_t& value, uint64_t bits) const { value = bits; }
};

struct EveryExponent {
  template <class Real>
  __device__ void operator()(Real& value, uint64_t bits) const {
    memcpy(&value, &bits, sizeof value);
    if (!isfinite(value)) value = 1;
  }
};

template <class T, class Draw>
__global__ void fill_kernel(T* values, size_t n, uint64_t first, Draw draw) {
  for (const auto i : grid_stride(n)) draw(values[i], random_bits(first + i));
}

uint64_t values_drawn = 0;

template <class T, class Draw>
void fill(T* values, size_t n, Draw draw) {
  fill_kernel<<<kBlocks, kThreads>>>(values, n, values_drawn, draw);
  values_drawn += n;
}

__device__ bool agree(float ours, float peers) { return fabsf(ours - peers) <= 1e-4F * fabsf(peers); }
__device__ bool agree(uint32_t ours, uint32_t peers) { return ours == peers; }

template <class T>
__global__ void find_disagreement(const T* ours, const T* peers, size_t n, int* found) {
  for (const auto i : grid_stride(n)) {
    if (!agree(ours[i], peers[i])) atomicOr(found, 1);
  }
}

template <class T>
void expect_agreement(const std::string& operation, const T* ours, const T* peers, size_t n) {
  const DeviceArray<int> found(1);
  check(cudaMemset(found.get(), 0, sizeof(int)));
  find_disagreement<<<kBlocks, kThreads>>>(ours, peers, n, found.get());
  if (found.front() != 0) throw std::runtime_error(operation + " disagrees with its peer");
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

// The spinning kernel holds the GPU while the host queues the batch, so the host's cost of launching is left out.
float time_batch_us(const Call& call, int calls) {
  constexpr long long kSpinCyclesPerCall = 60'000;
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  spin<<<1, 1>>>(kSpinCyclesPerCall * calls);
  check(cudaEventRecord(start));
  for (int i = 0; i < calls; ++i) check(call());
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return 1000 * ms / calls;
}

float median(std::array<float, kBatches> times) {
  std::sort(times.begin(), times.end());
  return times[kBatches / 2];
}

}  // namespace

void check(int status) {
  if (status != 0) throw std::runtime_error("a call failed with status " + std::to_string(status));
}

void fill_uniform(float* values, size_t n) { fill(values, n, Uniform{}); }
void fill_uniform(double* values, size_t n) { fill(values, n, Uniform{}); }
void fill_uniform(uint32_t* values, size_t n) { fill(values, n, Uniform{}); }
void fill_every_exponent(float* values, size_t n) { fill(values, n, EveryExponent{}); }
void fill_every_exponent(double* values, size_t n) { fill(values, n, EveryExponent{}); }

void expect_close(const std::string& operation, const float* ours, const float* peers, size_t n) {
  expect_agreement(operation, ours, peers, n);
}

void expect_equal(const std::string& operation, const uint32_t* ours, const uint32_t* peers, size_t n) {
  expect_agreement(operation, ours, peers, n);
}

void compare(const std::string& operation, size_t n, const std::string& peer, const Call& ours, const Call& peers) {
  compare(operation, n, peer, ours, peers, n <= 1 << 22 ? 100 : 10);
}

void compare(const std::string& operation, size_t n, const std::string& peer, const Call& ours, const Call& peers,
             int calls) {
  check(ours());
  check(peers());
  // The two take turns, so that a drifting clock affects both alike.
  std::array<float, kBatches> our_times, peer_times;
  for (int batch = 0; batch < kBatches; ++batch) {
    our_times[batch] = time_batch_us(ours, calls);
    peer_times[batch] = time_batch_us(peers, calls);
  }
  std::printf("%s,%zu,%s,%.2f,%.2f\n", operation.c_str(), n, peer.c_str(), median(our_times), median(peer_times));
}

}  // namespace warpwise::bench
