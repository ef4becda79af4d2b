// What the rounding error of a float is, and how a NaN remembers where it was born.
//
// The error of a finite value is what must be added to it to get the result of exact arithmetic. A NaN or an overflow
// that arose in a kernel has a NaN for its error, whose payload is its origin. Any other infinity of a kernel's has an
// infinite error, negative for a literal. A NaN or a positive infinity from the host has none, and neither has anything
// made from it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "engine/memory/storage.hpp"

namespace warpwise::engine {

template <class T>
struct Tracked {
  T value, error;
};

// A smaller relative error travels on at vector speed. A larger one is put before the PrecisionPolicy.
template <class T>
inline constexpr T kNotableError = T(1e-3);

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
inline constexpr OriginId kNanPayload = (1 << 22) - 1;

template <class T>
T nan_born_at(OriginId origin) {
  return std::bit_cast<T>(std::bit_cast<BitsOf<T>>(std::numeric_limits<T>::quiet_NaN()) | (origin & kNanPayload));
}

template <class T>
OriginId birthplace(T error) {
  return std::isnan(error) ? std::bit_cast<BitsOf<T>>(error) & kNanPayload : 0;
}

}  // namespace warpwise::engine
