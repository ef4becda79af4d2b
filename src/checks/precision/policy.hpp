// When a float has lost most of its digits, and which losses are no fault of the program.
#pragma once

#include <cmath>

#include "engine/shadow/precision_policy.hpp"

namespace warpwise::checks {

// The relative error at which fewer than half of a float's digits are left. It is the same for a double, which is often
// the sum of floats and no better than they are.
template <class T>
inline constexpr T kLossThreshold = T(1e-3);
static_assert(kLossThreshold<float> >= engine::kNotableError<float>, "the engine does not ask about smaller errors");

// The low word of a compensated sum is all rounding error by design: in exact arithmetic it would be zero.
template <class T>
inline constexpr T kCompensationResidue = T(1e-5);
template <class T>
bool is_compensation(T value, T error) {
  return std::abs(value + error) <= std::abs(value) * kCompensationResidue<T>;
}

template <class T>
bool has_lost_digits(T value, T error) {
  return std::abs(error) > kLossThreshold<T> * std::abs(value) && !is_compensation(value, error);
}

engine::PrecisionPolicy precision_policy();

}  // namespace warpwise::checks
