// The binary floating-point formats of PTX, and exact conversions between them in software.
#pragma once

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

constexpr FloatLayout layout_of(FloatFormat format) {
  constexpr FloatLayout kLayouts[] = {{11, 52}, {8, 23}, {8, 10}, {5, 10}, {8, 7}, {5, 2}, {4, 3}};
  return kLayouts[static_cast<unsigned>(format)];
}

// What a word such as "f32" or "bf16x2" names.
struct FloatType {
  FloatFormat format = FloatFormat::kF32;
  uint8_t elements = 1;

  bool is_half() const { return format == FloatFormat::kF16 || format == FloatFormat::kBf16; }
};
std::optional<FloatType> float_type(std::string_view word);

// Exact. A NaN keeps its sign and payload, and becomes quiet.
double to_double(FloatFormat format, uint64_t bits);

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
