// What the programs here share: arrays on the device, and checks of their results.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "../programs/cases.cuh"

constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_count() { return gridDim.x * blockDim.x; }
__device__ inline int lane_index() { return threadIdx.x % 32; }

// A function of the index `i`.
#define AT_I(...) [&]([[maybe_unused]] int i) { return __VA_ARGS__; }

template <class T>
class Array {
 public:
  explicit Array(int size) : size_(size) { cudaMalloc(&data_, size * sizeof(T)); }
  template <class Function>
  Array(int size, Function value_at) : Array(size) {
    std::vector<T> values(size);
    for (int i = 0; i < size; ++i) values[i] = value_at(i);
    cudaMemcpy(data_, values.data(), size * sizeof(T), cudaMemcpyHostToDevice);
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(data_); }

  operator T*() const { return data_; }
  T* data() const { return data_; }
  int size() const { return size_; }

  std::vector<T> download() const {
    std::vector<T> values(size_);
    cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }
  T first() const { return download()[0]; }

 private:
  T* data_ = nullptr;
  int size_;
};

template <class T>
Array<T> zeros(int size) {
  return Array<T>(size, AT_I(T{}));
}

inline bool near(double value, double wanted, double tolerance = 1e-4) {
  return std::fabs(value - wanted) <= tolerance * (1 + std::fabs(wanted));
}

// Downloads the array, so that findings about the copy are on the caller's line, and tests a claim about each `value`
// and its index `i`.
#define EXPECT_EACH(array, ...)                                                            \
  do {                                                                                     \
    std::vector<std::decay_t<decltype(*(array).data())>> copy((array).size());             \
    cudaMemcpy(copy.data(), array, copy.size() * sizeof(copy[0]), cudaMemcpyDeviceToHost); \
    for (int i = 0; i < (array).size(); ++i) {                                             \
      [[maybe_unused]] const auto& value = copy[i];                                        \
      if (!expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)) break;                             \
    }                                                                                      \
  } while (false)

// Runs the case of this file that the first argument names, and waits for its kernels.
#define CASES_MAIN                                  \
  int main(int argc, char** argv) {                 \
    run_case(__FILE__, argc > 1 ? argv[1] : "");    \
    EXPECT(cudaDeviceSynchronize() == cudaSuccess); \
    return status_of_case();                        \
  }
