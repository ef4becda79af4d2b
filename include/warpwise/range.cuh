#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <type_traits>

namespace warpwise {

// The indices that grid_stride gives one thread.
template <class Index>
class StridedRange {
 public:
  struct End {};

  __device__ StridedRange(size_t first, size_t limit, size_t step) : index_(first), limit_(limit), step_(step) {}

  __device__ StridedRange begin() const { return *this; }
  __device__ End end() const { return {}; }
  __device__ Index operator*() const { return static_cast<Index>(index_); }
  __device__ bool operator!=(End) const { return index_ < limit_; }
  __device__ StridedRange& operator++() {
    index_ += step_;
    return *this;
  }

 private:
  // Wider than an int Index, which the last step could overflow.
  size_t index_;
  size_t limit_;
  size_t step_;
};

// `for (auto i : grid_stride(n))` visits each of 0 to n - 1 in exactly one thread, whatever the launch's size along x.
template <class Index>
__device__ StridedRange<Index> grid_stride(Index n) {
  static_assert(std::is_integral_v<Index>);
  return {size_t{blockIdx.x} * blockDim.x + threadIdx.x, n > 0 ? static_cast<size_t>(n) : 0,
          size_t{gridDim.x} * blockDim.x};
}

}  // namespace warpwise
