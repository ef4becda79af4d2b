// What a CUtensorMap holds. Its layout is opaque to programs, so this one is our own.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpwise::engine {

struct TensorMap {
  static constexpr unsigned kMostDimensions = 5, kBytes = 128;
  // Numbered as tensormap.replace numbers them.
  enum Type : uint8_t { kU8, kU16, kU32, kS32, kU64, kS64, kF16, kF32, kF32Ftz, kF64, kBf16, kTf32, kTf32Ftz, kTypes };

  unsigned dimensions() const { return last_dimension + 1U; }
  uint64_t extent(unsigned dimension) const { return uint64_t{last_index[dimension]} + 1; }
  uint32_t element_bytes() const;
  // As PTX spells the type in a reduction.
  std::string_view type_word() const;
  // What one index of the first dimension spans: an element, or in an interleaved layout a group of them.
  uint32_t unit_bytes() const { return interleave != 0 ? 8U << interleave : element_bytes(); }
  uint32_t swizzle_bytes() const { return swizzle != 0 ? 16U << swizzle : 0; }
  // How many indices of the dimension one copy visits, and how far apart they are.
  uint32_t count(unsigned dimension) const;
  uint32_t step(unsigned dimension) const { return dimension == 0 && interleave == 0 ? 1 : steps[dimension]; }

  // Why the driver would not encode it, or null.
  const char* flaw() const;

  uint64_t address = 0;
  uint64_t unused = 0;                                  // CUTLASS and Triton clear a bit of the hardware's second word.
  std::array<uint64_t, kMostDimensions - 1> strides{};  // In bytes, from the second dimension on.
  std::array<uint32_t, kMostDimensions> last_index{}, box{};
  std::array<uint8_t, kMostDimensions> steps{};
  uint8_t last_dimension = 0, type = kU8, interleave = 0, swizzle = 0, fills_with_nan = 0;
};
static_assert(sizeof(TensorMap) <= TensorMap::kBytes);

// The NaN that stands for what lies outside a tensor: this, in each 16 bits.
inline constexpr uint16_t kOutsideNan = 0x7FF7;

// Where a swizzle over `span` bytes puts the byte that would be at this shared address. The pattern follows from the
// address, and begins at the 128-byte row `first_row`.
constexpr uint32_t swizzled(uint32_t address, uint32_t span, uint32_t first_row = 0) {
  return span == 0 ? address : address ^ ((address / 128 - first_row) & (span / 16 - 1)) * 16;
}

}  // namespace warpwise::engine
