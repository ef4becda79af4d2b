// The closer look at results that are not finite or have a notable error.
#pragma once

#include <span>

#include "engine/execute/warp.hpp"
#include "engine/shadow/rounding_error.hpp"

namespace warpwise::engine {

template <class T>
inline bool is_ordinary(T value, T error) {
  return (std::abs(error) <= kNotableError<T> * std::abs(value)) & (std::abs(value) <= std::numeric_limits<T>::max());
}

// Replaces the errors of those lanes with the ones to keep. Each array has all 32 lanes.
template <class T, class From>
void examine_errors(const Op& op, Warp& warp, LaneMask lanes, const T* results, T* errors,
                    std::span<const Tracked<const From*>> inputs);

}  // namespace warpwise::engine
