// Taking IEEE 754 numbers apart, and rounding a long integer to one.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace warpwise::kernels {

template <class Real>
struct Format {
  using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  static constexpr int kPrecision = std::numeric_limits<Real>::digits;
  static constexpr int kFractionBits = kPrecision - 1;
  // Finite values are multiples of 2^kLowest, and smaller than 2^kHighest.
  static constexpr int kLowest = std::numeric_limits<Real>::min_exponent - kPrecision;
  static constexpr int kHighest = std::numeric_limits<Real>::max_exponent;
  static constexpr int kSpecialField = 2 * kHighest - 1;
  static constexpr Bits kInfinity = Bits{kSpecialField} << kFractionBits;
  static constexpr Bits kNan = kInfinity | Bits{1} << (kFractionBits - 1);

  __device__ static Real from_bits(bool negative, Bits magnitude) {
    const Bits bits = Bits{negative} << (8 * sizeof(Bits) - 1) | magnitude;
    Real value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
};

// A finite double is significand * 2^exponent, negated if `negative`.
struct Unpacked {
  bool finite;
  bool negative;
  uint64_t significand;
  int exponent;
};

__device__ inline Unpacked unpack(double value) {
  using Double = Format<double>;
  constexpr uint64_t kLeadingOne = uint64_t{1} << Double::kFractionBits;
  const int64_t bits = __double_as_longlong(value);
  const int field = bits >> Double::kFractionBits & Double::kSpecialField;
  return {field != Double::kSpecialField, bits < 0, (bits & (kLeadingOne - 1)) | (field > 0 ? kLeadingOne : 0),
          Double::kLowest + ::max(field - 1, 0)};
}

// Rounds magnitude * 2^exponent, which is not zero, to nearest even. Overflow gives infinity.
template <class Real>
__device__ Real round_to(bool negative, uint64_t magnitude, int exponent) {
  using Target = Format<Real>;
  const int leading_zeros = __clzll(magnitude);
  magnitude <<= leading_zeros;
  const int top = exponent + 64 - leading_zeros;
  if (top > Target::kHighest) return Target::from_bits(negative, Target::kInfinity);
  if (top < Target::kLowest) return Target::from_bits(negative, 0);

  const int unit = ::max(top - Target::kPrecision, Target::kLowest);
  const int kept_bits = top - unit;
  uint64_t kept = magnitude >> 1 >> (63 - kept_bits);
  const uint64_t dropped = magnitude << kept_bits;
  constexpr uint64_t kHalf = uint64_t{1} << 63;
  if (dropped > kHalf || (dropped == kHalf && kept % 2 == 1)) ++kept;
  // The leading one, and a carry out of the rounding, both add to the exponent field, as they should.
  return Target::from_bits(negative, (static_cast<uint64_t>(unit - Target::kLowest) << Target::kFractionBits) + kept);
}

// Bits that do not fit in 64 are folded into the lowest that does, which leaves the rounding as it was.
template <class Real>
__device__ Real round_to(bool negative, unsigned __int128 magnitude, int exponent) {
  const int excess = 64 - __clzll(static_cast<uint64_t>(magnitude >> 64));
  const auto top = static_cast<uint64_t>(magnitude >> excess);
  const bool inexact = static_cast<unsigned __int128>(top) << excess != magnitude;
  return round_to<Real>(negative, top | inexact, exponent + excess);
}

}  // namespace warpwise::kernels
