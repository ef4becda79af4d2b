// Timing our kernels beside their peers. Everything runs in the default stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace warpwise::bench {

// Throws if a CUDA, cuBLAS or NPP status is not success, which is zero in each.
void check(int status);

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t n) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, n * sizeof(T)));
    memory_.reset(memory);
  }

  T* get() const { return static_cast<T*>(memory_.get()); }

  T front() const {
    T value;
    check(cudaMemcpy(&value, get(), sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
};

// Each call continues one seeded sequence.
void fill_uniform(float* values, size_t n);  // From 0 to 1.
void fill_uniform(double* values, size_t n);
void fill_uniform(uint32_t* values, size_t n);
void fill_every_exponent(float* values, size_t n);  // Any finite value, each bit pattern as likely as another.
void fill_every_exponent(double* values, size_t n);

// Throw unless our results are the peer's: a fast wrong answer is no result.
void expect_close(const std::string& operation, const float* ours, const float* peers, size_t n);
void expect_equal(const std::string& operation, const uint32_t* ours, const uint32_t* peers, size_t n);

// Times both calls and prints a row of the table.
using Call = std::function<int()>;
void compare(const std::string& operation, size_t n, const std::string& peer, const Call& ours, const Call& peers);
// The same with `calls` in each batch, for calls that take milliseconds.
void compare(const std::string& operation, size_t n, const std::string& peer, const Call& ours, const Call& peers,
             int calls);

void compare_arrays(size_t n);
void compare_lines(int width, int height);
void compare_narrow(size_t n);
void compare_accumulators(size_t n);
void compare_images(int side);

}  // namespace warpwise::bench
