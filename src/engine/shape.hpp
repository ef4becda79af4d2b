// What a block remembers of an access, to recognise the next one through the same register.
//
// The lanes of an instruction nearly always lie in the same pattern as last time, in the same storage, and only the
// pattern's position moves. One vector comparison and one range test then stand for the whole analysis.
#pragma once

#include <cstdint>

#include "engine/events.hpp"

namespace warpwise::engine {

struct Shape {
  Access access;
  uint32_t key = 0;  // 0 while it holds nothing that can be used again.
  // For an address `a` in the first lane, `a - origin` is the offset in the object, and may not exceed `limit`.
  uint64_t origin = 0, limit = 0;
  uint64_t storage_offset = 0, hardware_address = 0;  // Of the object.

  // Words that are scattered, but such that each eight lanes read within 32 bytes, take a load and a permutation.
  static constexpr unsigned kWindowLanes = 8;
  enum class Windows : uint8_t { kUntried, kUnfit, kFit } windows = Windows::kUnfit;
  uint32_t window_offsets[kLanes / kWindowLanes];
  alignas(64) uint32_t window_words[kLanes];

  alignas(64) uint64_t distances[kLanes];  // From the first lane's address, in cells of the address's size.
};

// For an access whose `shape` is not 0.
inline const Shape& shape_of(const Access& access) { return *reinterpret_cast<const Shape*>(&access); }

}  // namespace warpwise::engine
