// A small imitation of a GPU, so that everything but the calls to the driver can be tested without one.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "gpu/replay/regions.hpp"
#include "gpu/tuner.hpp"

namespace warpwise::gpu {

ShapeLimits small_gpu();

struct Fault {};

// Allocations lie side by side in one mapping, as small ones do on a GPU. Only leaving the mapping faults.
class Heap {
 public:
  template <class T>
  T* allocate(size_t count, T value = {}) {
    T* start = reinterpret_cast<T*>(reserve(count * sizeof(T)));
    std::fill_n(start, count, value);
    return start;
  }

  template <class T>
  T& at(T* base, uint64_t index) {
    if (index >= (bytes_.data() + bytes_.size() - reinterpret_cast<const char*>(base)) / sizeof(T)) throw Fault();
    return base[index];
  }

  const std::vector<Allocation>& allocations() const { return allocations_; }
  const std::vector<char>& bytes() const { return bytes_; }

 private:
  char* reserve(size_t bytes);

  std::vector<char> bytes_ = std::vector<char>(size_t{64} << 10);
  size_t used_ = 0;
  std::vector<Allocation> allocations_;
};

Argument pointer(const std::string& type, const void* address);

struct Kernel {
  Shape shape;
  std::vector<Argument> arguments;
  std::function<void(const Shape&, device::Dim3 block)> run_block;
};

// Calls `body` with the position in the whole grid of each thread of a block.
std::function<void(const Shape&, device::Dim3)> for_each_thread(
    const std::function<void(uint64_t x, uint64_t y)>& body);

// Launches the kernels in turn, and stops where the environment says; a kernel's key is its index. Returns false if a
// stop left memory changed.
bool run_program(Heap& heap, const std::vector<Kernel>& kernels);

struct Tuned {
  std::vector<report::Tuning> tunings;
  int starts = 0;
  bool ended_right = false;  // The last run ended with the memory that the program has on its own.
};

// Tunes a program that launches these kernels in turn. Each start is a process of its own. Blocks of 128 threads are
// the fastest, and more blocks take a little longer.
Tuned tune(Heap& heap, const std::vector<Kernel>& kernels, double tolerance = 0);

}  // namespace warpwise::gpu
