// When a float has lost most of its digits, and how a NaN remembers where it was born.
//
// The error of a finite value is what must be added to it to get the result of exact arithmetic. An infinity that
// arose in a kernel has an infinite error, negative for a literal, and a NaN that did has a NaN whose payload is its
// origin. One that came from the host has no error, and neither has anything made from it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "engine/storage.hpp"

namespace warpwise::engine {

// The relative error at which fewer than half of a float's digits are left. It is the same for a double, which is often
// the sum of floats and no better than they are.
template <class T>
inline constexpr T kLossThreshold = T(1e-3);

// The low word of a compensated sum is all rounding error by design: in exact arithmetic it would be zero.
template <class T>
bool is_compensation(T value, T error) {
  return std::abs(value + error) <= std::abs(value) * T(1e-5);
}

template <class T>
bool has_lost_digits(T value, T error) {
  return std::abs(error) > kLossThreshold<T> * std::abs(value) && !is_compensation(value, error);
}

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
