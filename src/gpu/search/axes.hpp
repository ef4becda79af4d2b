#pragma once

#include <array>
#include <cstdint>

#include "report/tuning.hpp"

namespace warpwise::gpu {

using Axis = uint32_t device::Dim3::*;
inline constexpr std::array<Axis, 3> kAxes = {&device::Dim3::x, &device::Dim3::y, &device::Dim3::z};

inline uint64_t threads_along(const report::Shape& shape, Axis axis) {
  return uint64_t{shape.grid.*axis} * shape.block.*axis;
}

// Whether the kernel can be assumed to read its position on this axis.
inline bool uses(const report::Shape& shape, Axis axis) {
  return axis == &device::Dim3::x || threads_along(shape, axis) > 1;
}

inline uint64_t divide_up(uint64_t total, uint64_t part) { return (total + part - 1) / part; }

}  // namespace warpwise::gpu
