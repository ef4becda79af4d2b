// Rounding a long fixed-point integer to a float or a double. It is all integer arithmetic, so a compiler's options
// for floating point do not affect it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace warpwise::detail {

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

  __host__ __device__ static Real from_bits(bool negative, Bits magnitude) {
    const Bits bits = Bits{negative} << (8 * sizeof(Bits) - 1) | magnitude;
    Real value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  // The sum of terms among which are infinities. A NaN counts as one of each sign.
  __host__ __device__ static Real from_infinities(bool plus, bool minus) {
    return plus && minus ? from_bits(false, kNan) : from_bits(minus, kInfinity);
  }
};

__host__ __device__ inline int leading_zeros(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __clzll(bits);
#else
  return bits == 0 ? 64 : __builtin_clzll(bits);
#endif
}

// Rounds magnitude * 2^exponent, which is not zero, to nearest even. Overflow gives infinity.
template <class Real>
__host__ __device__ Real round_to(bool negative, uint64_t magnitude, int exponent) {
  using Target = Format<Real>;
  const int spare_bits = leading_zeros(magnitude);
  magnitude <<= spare_bits;
  const int top = exponent + 64 - spare_bits;
  if (top > Target::kHighest) return Target::from_bits(negative, Target::kInfinity);
  if (top < Target::kLowest) return Target::from_bits(negative, 0);

  const int unit = top - Target::kPrecision > Target::kLowest ? top - Target::kPrecision : Target::kLowest;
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
__host__ __device__ Real round_to(bool negative, __uint128_t magnitude, int exponent) {
  const int excess = 64 - leading_zeros(static_cast<uint64_t>(magnitude >> 64));
  const auto top = static_cast<uint64_t>(magnitude >> excess);
  const bool inexact = static_cast<__uint128_t>(top) << excess != magnitude;
  return round_to<Real>(negative, top | inexact, exponent + excess);
}

inline constexpr int kDigitBits = 16;
inline constexpr int kDigitBase = 1 << kDigitBits;

// Rounds the sum of digit(i) * 2^(kDigitBits * i + exponent), for i from `lowest` to `highest`. The digits have either
// sign and up to 33 bits. An exact zero gives `zero`. Only as many digits are read as it takes to settle the result.
template <class Real, class Digit>
__host__ __device__ Real round_digits(Digit digit, int lowest, int highest, int exponent, Real zero) {
  using Signed = std::conditional_t<sizeof(Real) == 4, int64_t, __int128_t>;
  using Unsigned = std::conditional_t<sizeof(Real) == 4, uint64_t, __uint128_t>;
  constexpr Signed kEnough = Signed{1} << (Format<Real>::kPrecision + 20);
  constexpr int64_t kTwoDigits = int64_t{kDigitBase} * kDigitBase;

  // Take digits from the top until they amount to far more bits than Real has.
  Signed upper = 0;
  int next = highest;
  for (; next >= lowest && -kEnough < upper && upper < kEnough; --next) upper = upper * kDigitBase + digit(next);
  exponent += kDigitBits * (next + 1);

  // The next two may carry into those. What is left then is less than one, and only its sign can break a tie.
  if (next >= lowest) {
    int64_t rest = digit(next) * int64_t{kDigitBase} + (next > lowest ? digit(next - 1) : 0);
    const int64_t carry = (rest + kTwoDigits / 2) >> 2 * kDigitBits;
    rest -= carry * kTwoDigits;
    constexpr int64_t kDecisive = 1 << 18;
    for (next -= 2; next >= lowest && -kDecisive < rest && rest < kDecisive; --next) {
      rest = rest * kDigitBase + digit(next);
    }
    upper = (upper + carry - (rest < 0)) | (rest != 0);
  }

  if (upper == 0) return zero;
  return round_to<Real>(upper < 0, static_cast<Unsigned>(upper < 0 ? -upper : upper), exponent);
}

}  // namespace warpwise::detail
