// The binary floating-point formats of PTX, and exact conversions between them in software.
#pragma once

#include <bit>
#include <cfenv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace warpwise::engine {

// tf32 here is its 19 bits alone. e4m3 has no infinity, and only one NaN of each sign.
enum class FloatFormat : uint8_t { kF64, kF32, kTf32, kF16, kBf16, kE5m2, kE4m3 };
inline constexpr unsigned kTf32Shift = 13;  // Where those bits lie in a register.

enum class Rounding : uint8_t { kNearest, kZero, kDown, kUp };

struct FloatLayout {
  unsigned exponent_bits, fraction_bits;

  constexpr unsigned bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint64_t sign() const { return uint64_t{1} << (bits() - 1); }
  constexpr uint64_t least_normal() const { return uint64_t{1} << fraction_bits; }
  constexpr uint64_t infinity() const { return sign() - least_normal(); }
  constexpr uint64_t nan() const { return sign() - 1; }  // The one that the hardware makes, doubles aside.
};

inline constexpr FloatLayout kFloatLayouts[] = {{11, 52}, {8, 23}, {8, 10}, {5, 10}, {8, 7}, {5, 2}, {4, 3}};
constexpr FloatLayout layout_of(FloatFormat format) { return kFloatLayouts[static_cast<unsigned>(format)]; }

constexpr uint64_t largest_finite(FloatFormat format) {
  return (format == FloatFormat::kE4m3 ? layout_of(format).nan() : layout_of(format).infinity()) - 1;
}

// What a word such as "f32" or "bf16x2" names.
struct FloatType {
  FloatFormat format = FloatFormat::kF32;
  uint8_t elements = 1;

  bool is_half() const { return format == FloatFormat::kF16 || format == FloatFormat::kBf16; }
};
std::optional<FloatType> float_type(std::string_view word);

// Exact. A NaN keeps its sign and payload, and becomes quiet.
inline double to_double(FloatFormat format, uint64_t bits) {
  constexpr FloatLayout kDouble = layout_of(FloatFormat::kF64);
  const FloatLayout layout = layout_of(format);
  const uint64_t magnitude = bits & (layout.sign() - 1), sign = (bits & layout.sign()) << (64 - layout.bits());
  const uint64_t aligned = sign | magnitude << (kDouble.fraction_bits - layout.fraction_bits);
  if (magnitude > largest_finite(format)) {
    const uint64_t quiet = magnitude == layout.infinity() ? 0 : kDouble.least_normal() / 2;
    return std::bit_cast<double>(aligned | kDouble.infinity() | quiet);
  }
  // The fields mean the same in a double but for the bias, also those of a subnormal.
  const uint64_t rescale = static_cast<uint64_t>(2 * kDouble.bias() - layout.bias()) << kDouble.fraction_bits;
  return std::bit_cast<double>(aligned) * std::bit_cast<double>(rescale);
}

struct RoundingRule {
  Rounding rounding = Rounding::kNearest;
  bool keeps_finite = false;  // Infinities and overflows give the largest finite value.
};
// Any NaN gives FloatLayout::nan().
uint64_t round_double(FloatFormat format, double value, RoundingRule rule = {});
uint64_t round_integer(FloatFormat format, __int128 value, Rounding rounding);

// While it lives, this thread's own float instructions round that way.
class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding) {
    constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kModes[static_cast<unsigned>(rounding)]);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() { std::fesetround(FE_TONEAREST); }
};

}  // namespace warpwise::engine
