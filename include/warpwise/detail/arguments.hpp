// Checks on a call's arguments.
#pragma once

#include <cstddef>
#include <cstdint>

#include "warpwise/detail/workspace_layout.hpp"

namespace warpwise::detail {

// A terabyte of floats. Among other things, this refuses a negative length that was converted to size_t.
inline constexpr size_t kMaxElements = size_t{1} << 38;

// Keeps a scalar argument out of template deduction, so that scale(2, floats, ...) compiles.
template <class T>
struct Identity {
  using Type = T;
};
template <class T>
using NotDeduced = typename Identity<T>::Type;

template <class T>
bool is_array(const T* first, size_t n) {
  return n == 0 || (n <= kMaxElements && first != nullptr && reinterpret_cast<uintptr_t>(first) % alignof(T) == 0);
}

template <class T>
bool is_object(const T* object) {
  return is_array(object, 1);
}

template <class A, class B>
bool are_disjoint(const A* a, size_t a_count, const B* b, size_t b_count) {
  const auto a_begin = reinterpret_cast<uintptr_t>(a);
  const auto b_begin = reinterpret_cast<uintptr_t>(b);
  return a_count == 0 || b_count == 0 || a_begin + a_count * sizeof(A) <= b_begin ||
         b_begin + b_count * sizeof(B) <= a_begin;
}

// Whether writing out[i] can change no element of `in` other than in[i].
template <class In, class Out>
bool is_in_place_or_disjoint(const In* in, const Out* out, size_t n) {
  const bool in_place = static_cast<const void*>(in) == out && sizeof(In) == sizeof(Out);
  return in_place || are_disjoint(in, n, out, n);
}

}  // namespace warpwise::detail
