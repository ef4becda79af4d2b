#pragma once

#include <array>
#include <cstdint>

namespace warpwise::device {

inline constexpr unsigned kWarpSize = 32;

// The extent of a grid or a block, or a position in one.
struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t volume() const { return uint64_t{x} * y * z; }
  // The position of the element with this linear index, x running fastest.
  Dim3 position(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }
  bool operator==(const Dim3&) const = default;
};

constexpr std::array<uint64_t, 3> extents(const Dim3& shape) { return {shape.x, shape.y, shape.z}; }

}  // namespace warpwise::device
