// Conversions between floats and the bits of f16 and bf16, written so that loops of them vectorise.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/isa/float_format.hpp"

namespace warpwise::engine {

inline constexpr FloatLayout kSingleLayout = layout_of(FloatFormat::kF32), kHalfLayout = layout_of(FloatFormat::kF16);
inline constexpr uint32_t kHalfNan = kHalfLayout.nan(), kHalfSign = kHalfLayout.sign();
inline constexpr uint32_t kHalfInfinity = kHalfLayout.infinity();
inline constexpr unsigned kExtraFractionBits = kSingleLayout.fraction_bits - kHalfLayout.fraction_bits;
inline constexpr uint32_t kExtraBias = (kSingleLayout.bias() - kHalfLayout.bias()) << kSingleLayout.fraction_bits;

inline uint32_t from_f16(uint32_t bits) {
  const uint32_t magnitude = bits & (kHalfSign - 1);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  const uint32_t normal = (magnitude << kExtraFractionBits) + (magnitude >= kHalfInfinity ? 2 : 1) * kExtraBias;
  return (bits & kHalfSign) << 16 | (magnitude < kHalfLayout.least_normal() ? subnormal : normal);
}

// Drops the low bits, rounding to even.
template <unsigned Dropped>
uint32_t shortened(uint32_t bits) {
  return (bits + (1U << (Dropped - 1)) - 1 + (bits >> Dropped & 1)) >> Dropped;
}

inline uint32_t to_f16(float value) {
  const float size = std::abs(value);
  // Floats near one half are as far apart as the subnormals of f16, so this sum rounds to them.
  const uint32_t subnormal = std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t normal =
      std::min(shortened<kExtraFractionBits>(std::bit_cast<uint32_t>(size) - kExtraBias), kHalfInfinity);
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & kHalfSign;
  return std::isnan(value) ? kHalfNan : sign | (size < 0x1p-14F ? subnormal : normal);
}

inline uint32_t to_bf16(float value) {
  return std::isnan(value) ? kHalfNan : shortened<16>(std::bit_cast<uint32_t>(value));
}

}  // namespace warpwise::engine
