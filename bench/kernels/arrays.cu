// The operations on arrays, against CUB and cuBLAS.
#include <cublas_v2.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>

#include "harness.hpp"
#include "warpwise/warpwise.cuh"

namespace warpwise::bench {
namespace {

struct Add3 {
  __device__ float operator()(float a, float b, float c) const { return a + b + c; }
};

struct IsOdd {
  __device__ bool operator()(uint32_t value) const { return value % 2 == 1; }
};

// Peers get their length as an int, with which they are fastest.
class ArrayBench {
 public:
  explicit ArrayBench(int n) : n_(n) {
    check(workspace_.status());
    check(cublasCreate(&cublas_));
  }
  ~ArrayBench() { cublasDestroy(cublas_); }

  void elementwise() {
    const DeviceArray<float> a(n_), b(n_), c(n_), ours(n_), peers(n_);
    for (const auto* input : {&a, &b, &c}) fill_uniform(input->get(), n_);
    compare(
        "add3", n_, "cub::DeviceTransform", [&] { return add3(a.get(), b.get(), c.get(), ours.get(), n_); },
        [&] {
          return cub::DeviceTransform::Transform(cuda::std::make_tuple(a.get(), b.get(), c.get()), peers.get(), n_,
                                                 Add3{});
        });
    expect_close("add3", ours.get(), peers.get(), n_);

    const float alpha = 0.5;
    check(cublasSetPointerMode(cublas_, CUBLAS_POINTER_MODE_HOST));
    compare(
        "saxpy", n_, "cublasSaxpy", [&] { return saxpy(alpha, a.get(), ours.get(), n_); },
        [&] { return cublasSaxpy(cublas_, n_, &alpha, a.get(), 1, peers.get(), 1); });
    expect_close("saxpy", ours.get(), peers.get(), n_);
  }

  template <class Real, class PeerDot>
  void exact(const std::string& suffix, const std::string& peer_dot_name, PeerDot peer_dot) {
    const DeviceArray<Real> a(n_), b(n_), ours(2), peers(2);
    check(cublasSetPointerMode(cublas_, CUBLAS_POINTER_MODE_DEVICE));
    const auto compare_both = [&](const std::string& variant) {
      compare(
          "dot" + variant, n_, peer_dot_name, [&] { return dot(a.get(), b.get(), ours.get(), n_, workspace_); },
          [&] { return peer_dot(cublas_, n_, a.get(), 1, b.get(), 1, peers.get()); });
      compare(
          "sum" + variant, n_, "cub::DeviceReduce::Sum", [&] { return sum(a.get(), ours.get() + 1, n_, workspace_); },
          [&] { return cub::DeviceReduce::Sum(scratch_.get(), scratch_bytes_, a.get(), peers.get() + 1, n_); });
    };
    for (const auto* input : {&a, &b}) fill_uniform(input->get(), n_);
    compare_both(suffix);
    if constexpr (std::is_same_v<Real, float>) expect_close("dot or sum", ours.get(), peers.get(), 2);
    for (const auto* input : {&a, &b}) fill_every_exponent(input->get(), n_);
    compare_both(suffix + "_wide");
  }

  void integers() {
    const DeviceArray<uint32_t> in(n_), ours(n_), peers(n_), peers_kept(1);
    const DeviceArray<size_t> kept(1);
    fill_uniform(in.get(), n_);
    compare(
        "max", n_, "cub::DeviceReduce::Max", [&] { return max(in.get(), ours.get(), n_, workspace_); },
        [&] { return cub::DeviceReduce::Max(scratch_.get(), scratch_bytes_, in.get(), peers.get(), n_); });
    expect_equal("max", ours.get(), peers.get(), 1);

    compare(
        "scan", n_, "cub::DeviceScan::ExclusiveSum",
        [&] { return exclusive_scan(in.get(), ours.get(), n_, workspace_); },
        [&] { return cub::DeviceScan::ExclusiveSum(scratch_.get(), scratch_bytes_, in.get(), peers.get(), n_); });
    expect_equal("scan", ours.get(), peers.get(), n_);

    compare(
        "compact", n_, "cub::DeviceSelect::If",
        [&] { return compact(in.get(), ours.get(), kept.get(), n_, IsOdd{}, workspace_); },
        [&] {
          return cub::DeviceSelect::If(scratch_.get(), scratch_bytes_, in.get(), peers.get(), peers_kept.get(), n_,
                                       IsOdd{});
        });
    expect_equal("compact's count", reinterpret_cast<const uint32_t*>(kept.get()), peers_kept.get(), 1);
    expect_equal("compact", ours.get(), peers.get(), kept.front());
  }

 private:
  int n_;
  Workspace workspace_;
  cublasHandle_t cublas_ = nullptr;
  size_t scratch_bytes_ = 64 << 20;  // CUB returns an error if this is too little.
  DeviceArray<char> scratch_{scratch_bytes_};
};

}  // namespace

void compare_arrays(size_t n) {
  ArrayBench bench(static_cast<int>(n));
  bench.elementwise();
  bench.exact<float>("", "cublasSdot", cublasSdot);
  bench.exact<double>("_f64", "cublasDdot", cublasDdot);
  bench.integers();
}

}  // namespace warpwise::bench
