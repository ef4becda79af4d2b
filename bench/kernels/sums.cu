// Sums of rows and columns, of 16-bit numbers and through accumulators, against CUB, cuBLAS and atomicAdd.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/device/device_segmented_reduce.cuh>
#include <vector>

#include "harness.hpp"
#include "warpwise/warpwise.cuh"

namespace warpwise::bench {
namespace {

constexpr int kThreads = 256;

// One thread for each weight. With no `mask` they all go to the first total.
template <class Total, class Real>
__global__ void histogram(const Real* weights, const uint32_t* bins, unsigned mask, Total* totals) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  Total* const total = mask == 0 ? totals : totals + (bins[i] & mask);
  if constexpr (std::is_same_v<Total, Real>) {
    atomicAdd(total, weights[i]);
  } else {
    atomic_add(total, weights[i]);
  }
}

template <class Real>
void compare_histograms(const std::string& operation, const Real* weights, size_t n, unsigned count) {
  const DeviceArray<uint32_t> bins(n);
  const DeviceArray<Accumulator<Real>> accumulators(count);
  const DeviceArray<Real> ours(count), peers(count);
  fill_uniform(bins.get(), n);
  const auto fill = [&](auto* totals) {
    check(cudaMemsetAsync(totals, 0, count * sizeof *totals));
    histogram<<<n / kThreads, kThreads>>>(weights, bins.get(), count - 1, totals);
    return cudaGetLastError();
  };
  compare(
      operation, n, "atomicAdd",
      [&] {
        check(fill(accumulators.get()));
        return round_accumulators(accumulators.get(), ours.get(), count);
      },
      [&] { return fill(peers.get()); }, /*calls=*/1);
  if constexpr (std::is_same_v<Real, float>) {
    if (count > 1) expect_close(operation, ours.get(), peers.get(), count);
  }
}

template <class Real>
void compare_accumulators_of(const std::string& suffix, size_t n) {
  const DeviceArray<Real> weights(n);
  fill_uniform(weights.get(), n);
  compare_histograms("accumulate" + suffix, weights.get(), n, 1);
  for (const unsigned count : {256, 65536}) {
    compare_histograms("histogram" + std::to_string(count) + suffix, weights.get(), n, count);
  }
  fill_every_exponent(weights.get(), n);
  compare_histograms("accumulate" + suffix + "_wide", weights.get(), n, 1);
}

class Cublas {
 public:
  Cublas() { check(cublasCreate(&handle_)); }
  ~Cublas() { cublasDestroy(handle_); }

  operator cublasHandle_t() const { return handle_; }

 private:
  cublasHandle_t handle_ = nullptr;
};

template <class T>
void upload(T* device, const std::vector<T>& values) {
  check(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
}

template <class Narrow>
void compare_narrow_dot(const std::string& operation, cudaDataType type, int n) {
  const Workspace workspace;
  const Cublas cublas;
  const DeviceArray<float> wide(n), result(1);
  const DeviceArray<Narrow> a(n), b(n), peers(1);
  for (const auto* input : {&a, &b}) {
    fill_uniform(wide.get(), n);
    check(map(wide.get(), input->get(), n, [] __device__(float x) { return Narrow(x); }));
  }
  check(cublasSetPointerMode(cublas, CUBLAS_POINTER_MODE_DEVICE));
  compare(
      operation, n, "cublasDotEx", [&] { return dot(a.get(), b.get(), result.get(), n, workspace); },
      [&] { return cublasDotEx(cublas, n, a.get(), type, 1, b.get(), type, 1, peers.get(), type, CUDA_R_32F); });
}

}  // namespace

void compare_accumulators(size_t n) {
  compare_accumulators_of<float>("", n);
  compare_accumulators_of<double>("_f64", n);
}

void compare_narrow(size_t n) {
  compare_narrow_dot<__half>("dot_f16", CUDA_R_16F, n);
  compare_narrow_dot<__nv_bfloat16>("dot_bf16", CUDA_R_16BF, n);
}

void compare_lines(int width, int height) {
  const size_t n = size_t(width) * height, pitch = width * sizeof(float);
  const Workspace workspace;
  const Cublas cublas;
  const DeviceArray<float> in(n), ones(height), ours(std::max(width, height)), peers(std::max(width, height));
  const DeviceArray<int> starts(height + 1);
  std::vector<int> row_starts(height + 1);
  for (int y = 0; y <= height; ++y) row_starts[y] = y * width;
  upload(starts.get(), row_starts);
  upload(ones.get(), std::vector<float>(height, 1));
  size_t scratch_bytes = 1 << 20;
  const DeviceArray<char> scratch(scratch_bytes);

  const auto compare_both = [&](const std::string& variant, bool must_agree) {
    compare(
        "rows" + variant, n, "cub::DeviceSegmentedReduce::Sum",
        [&] { return sum_rows(in.get(), pitch, ours.get(), width, height, workspace); },
        [&] {
          return cub::DeviceSegmentedReduce::Sum(scratch.get(), scratch_bytes, in.get(), peers.get(), height,
                                                 starts.get(), starts.get() + 1);
        });
    if (must_agree) expect_close("rows", ours.get(), peers.get(), height);
    const float one = 1, zero = 0;
    compare(
        "columns" + variant, n, "cublasSgemv",
        [&] { return sum_columns(in.get(), pitch, ours.get(), width, height, workspace); },
        [&] {
          return cublasSgemv(cublas, CUBLAS_OP_N, width, height, &one, in.get(), width, ones.get(), 1, &zero,
                             peers.get(), 1);
        });
    if (must_agree) expect_close("columns", ours.get(), peers.get(), width);
  };
  const std::string shape = "_" + std::to_string(width) + "x" + std::to_string(height);
  fill_uniform(in.get(), n);
  compare_both(shape, true);
  if (width != height) return;
  fill_every_exponent(in.get(), n);
  compare_both(shape + "_wide", false);
}

}  // namespace warpwise::bench
