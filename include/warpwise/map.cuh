// Elementwise operations. `out` may be one of the inputs, but may not overlap one in any other way.
#pragma once

#include <algorithm>
#include <type_traits>

#include "warpwise/detail/arguments.hpp"
#include "warpwise/detail/launch.cuh"
#include "warpwise/detail/memory.cuh"
#include "warpwise/operators.cuh"

namespace warpwise {
namespace detail {

// One vector for each thread. On an H100 a saxpy of 2^28 takes 1035 to 1040 us with any block size and with one or
// two vectors; at 10^5 this shape takes 1.1 us and 1024 threads take 1.4.
inline constexpr int kMapThreads = 256;

template <class Out, int kWidth, class Function, class... In>
__device__ Pack<Out, kWidth> map_packs(Function& function, const Pack<In, kWidth>&... in) {
  Pack<Out, kWidth> out;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) out[i] = function(in[i]...);
  return out;
}

template <int kWidth, class Function, class Out, class... In>
__global__ void __launch_bounds__(kMapThreads) map_kernel(Function function, int64_t n, Out* out, const In*... in) {
  const int64_t first = (int64_t{blockIdx.x} * kMapThreads + threadIdx.x) * kWidth - line_offset(out);
  wait_for_previous_kernel();
  if (first >= 0 && first + kWidth <= n) {
    store(out + first, map_packs<Out, kWidth>(function, load<kWidth>(in + first)...));
  } else {
    for (int64_t i = first < 0 ? 0 : first; i < first + kWidth && i < n; ++i) out[i] = function(in[i]...);
  }
}

template <class Function, class Out, class... In>
cudaError_t map(Function function, size_t n, cudaStream_t stream, Out* out, const In*... in) {
  if (!is_array(out, n) || !((is_array(in, n) && is_in_place_or_disjoint(in, out, n)) && ...)) {
    return cudaErrorInvalidValue;
  }
  if (n == 0) return cudaSuccess;
  constexpr int kWidth = std::min({kVectorWidth<Out>, kVectorWidth<In>...});
  const size_t blocks = divide_up<size_t>(line_offset(out) + n, kMapThreads * kWidth);
  return launch(map_kernel<kWidth, Function, Out, In...>, blocks, kMapThreads, stream, function, n, out, in...);
}

struct Plus3 {
  template <class T>
  __device__ T operator()(T a, T b, T c) const {
    return Plus{}(Plus{}(a, b), c);
  }
};

template <class T>
struct Scale {
  T alpha;
  __device__ T operator()(T x) const { return Times{}(alpha, x); }
};

template <class T>
struct ScaleAndAdd {
  T alpha;
  __device__ T operator()(T x, T y) const { return fma(alpha, x, y); }
};

}  // namespace detail

// out[i] = function(a[i]), called once for each i.
template <class A, class Out, class Function>
cudaError_t map(const A* a, Out* out, size_t n, Function function, cudaStream_t stream = nullptr) {
  return detail::map(function, n, stream, out, a);
}

// out[i] = function(a[i], b[i])
template <class A, class B, class Out, class Function>
cudaError_t map(const A* a, const B* b, Out* out, size_t n, Function function, cudaStream_t stream = nullptr) {
  return detail::map(function, n, stream, out, a, b);
}

// out[i] = function(a[i], b[i], c[i])
template <class A, class B, class C, class Out, class Function>
cudaError_t map(const A* a, const B* b, const C* c, Out* out, size_t n, Function function,
                cudaStream_t stream = nullptr) {
  return detail::map(function, n, stream, out, a, b, c);
}

template <class T>
cudaError_t add(const T* a, const T* b, T* out, size_t n, cudaStream_t stream = nullptr) {
  return warpwise::map(a, b, out, n, Plus{}, stream);
}

template <class T>
cudaError_t add3(const T* a, const T* b, const T* c, T* out, size_t n, cudaStream_t stream = nullptr) {
  return warpwise::map(a, b, c, out, n, detail::Plus3{}, stream);
}

template <class T>
cudaError_t multiply(const T* a, const T* b, T* out, size_t n, cudaStream_t stream = nullptr) {
  return warpwise::map(a, b, out, n, Times{}, stream);
}

template <class T>
cudaError_t scale(detail::NotDeduced<T> alpha, const T* x, T* out, size_t n, cudaStream_t stream = nullptr) {
  return warpwise::map(x, out, n, detail::Scale<T>{alpha}, stream);
}

// y[i] = alpha * x[i] + y[i], rounded once.
template <class T>
cudaError_t saxpy(detail::NotDeduced<T> alpha, const T* x, T* y, size_t n, cudaStream_t stream = nullptr) {
  static_assert(std::is_floating_point_v<T>);
  return warpwise::map(x, y, y, n, detail::ScaleAndAdd<T>{alpha}, stream);
}

}  // namespace warpwise
