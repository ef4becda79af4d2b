// Binary operators for maps, reductions and scans.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <type_traits>

namespace warpwise {
namespace detail {

// The type in which to add and multiply T: unsigned for integers, so that overflow wraps.
template <class T, bool = std::is_integral_v<T>>
struct Wrapping {
  using Type = T;
};
template <class T>
struct Wrapping<T, true> {
  using Type = std::make_unsigned_t<decltype(+T{})>;
};

template <class T>
__host__ __device__ typename Wrapping<T>::Type wrapping(T value) {
  return static_cast<typename Wrapping<T>::Type>(value);
}

}  // namespace detail

struct Plus {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return static_cast<T>(detail::wrapping(a) + detail::wrapping(b));
  }
};

struct Times {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    return static_cast<T>(detail::wrapping(a) * detail::wrapping(b));
  }
};

// Min and Max are IEEE 754's minimum and maximum: NaN wins and -0 is less than +0, so order does not matter.
struct Min {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(b) || (a == b && std::signbit(b))) return b;
    }
    return b < a ? b : a;
  }
};

struct Max {
  template <class T>
  __host__ __device__ T operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(b) || (a == b && !std::signbit(b))) return b;
    }
    return a < b ? b : a;
  }
};

}  // namespace warpwise
