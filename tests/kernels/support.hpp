// Device arrays, inputs and comparisons for the kernel library's tests.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "warpwise/workspace.hpp"

namespace warpwise::testing {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(status));
}

// Starts `offset` elements into its allocation and ends with it, so that `warpwise run` sees any overrun.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t n, size_t offset = 0) : n_(n), offset_(offset) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, std::max<size_t>(offset + n, 1) * sizeof(T)));
    memory_.reset(memory);
  }

  explicit DeviceArray(const std::vector<T>& values, size_t offset = 0) : DeviceArray(values.size(), offset) {
    if (n_ > 0) check(cudaMemcpy(get(), values.data(), n_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  T* get() const { return static_cast<T*>(memory_.get()) + offset_; }

  std::vector<T> download() const {
    std::vector<T> values(n_);
    if (n_ > 0) check(cudaMemcpy(values.data(), get(), n_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  T value() const { return download().at(0); }

 private:
  size_t n_;
  size_t offset_;
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

// Room for results, between guard bytes that show a stray store on a GPU too.
template <class T>
class Output {
 public:
  explicit Output(size_t n, size_t offset = 0) : offset_(offset), size_(offset + n + kGuardElements), array_(size_) {
    check(cudaMemset(array_.get(), kGuard, size_ * sizeof(T)));
  }

  T* get() const { return array_.get() + offset_; }

  // Whether it starts with the bits of `expected`, and everything else is untouched.
  ::testing::AssertionResult holds(const std::vector<T>& expected) const {
    std::vector<T> whole(size_);
    std::memset(static_cast<void*>(whole.data()), kGuard, size_ * sizeof(T));
    std::copy(expected.begin(), expected.end(), whole.begin() + offset_);
    const std::vector<T> actual = array_.download();
    const auto* const actual_bytes = reinterpret_cast<const char*>(actual.data());
    const auto* const whole_bytes = reinterpret_cast<const char*>(whole.data());
    if (std::memcmp(actual_bytes, whole_bytes, size_ * sizeof(T)) == 0) return ::testing::AssertionSuccess();
    const size_t i =
        (std::mismatch(actual_bytes, actual_bytes + size_ * sizeof(T), whole_bytes).first - actual_bytes) / sizeof(T);
    return ::testing::AssertionFailure() << "element " << static_cast<ptrdiff_t>(i - offset_) << " of "
                                         << expected.size() << " is " << ::testing::PrintToString(actual[i]) << ", not "
                                         << ::testing::PrintToString(whole[i]);
  }

 private:
  static constexpr size_t kGuardElements = 8;
  static constexpr int kGuard = 0x5A;
  size_t offset_;
  size_t size_;
  DeviceArray<T> array_;
};

// A length, and how many elements past an aligned address each array starts.
struct Layout {
  size_t n;
  size_t first_offset;
  size_t second_offset;
  size_t out_offset;

  std::string describe() const {
    return "n " + std::to_string(n) + ", offsets " + std::to_string(first_offset) + " " +
           std::to_string(second_offset) + " " + std::to_string(out_offset);
  }
};

// Lengths 0, 1 and those around each tile size: aligned, equally misaligned, and differently misaligned.
inline std::vector<Layout> layouts_around(const std::vector<size_t>& tiles) {
  std::vector<size_t> lengths = {0, 1};
  for (const size_t tile : tiles) lengths.insert(lengths.end(), {tile - 1, tile, tile + 1});
  std::vector<Layout> layouts;
  for (const size_t n : lengths) layouts.insert(layouts.end(), {{n, 0, 0, 0}, {n, 1, 1, 1}, {n, 3, 0, 2}});
  return layouts;
}

template <class Function>
auto tabulate(size_t n, Function function) {
  std::vector<decltype(function(n))> values(n);
  for (size_t i = 0; i < n; ++i) values[i] = function(i);
  return values;
}

// Gives each test a seeded generator, and one workspace for all its calls.
class KernelTest : public ::testing::Test {
 protected:
  // Any value of an integer type. Floats are small whole numbers, whose sums are exact in any order.
  template <class T>
  std::vector<T> random_values(size_t n) {
    return tabulate(n, [&](size_t) { return static_cast<T>(std::is_integral_v<T> ? random_() : random_() % 16); });
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  Workspace workspace_;
};

}  // namespace warpwise::testing
