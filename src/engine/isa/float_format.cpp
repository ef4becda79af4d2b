#include "engine/isa/float_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace warpwise::engine {
namespace {

using enum FloatFormat;

constexpr FloatLayout kDouble = layout_of(kF64);

// Rounds significand * 2^exponent.
uint64_t round_number(FloatFormat format, bool negative, uint64_t significand, int exponent, RoundingRule rule) {
  const FloatLayout layout = layout_of(format);
  const uint64_t sign = negative ? layout.sign() : 0;
  if (significand == 0) return sign;
  const int unused = std::countl_zero(significand), leading = exponent + 63 - unused + layout.bias();
  const int biased = std::max(leading, 1);
  const int dropped = std::min(63 - static_cast<int>(layout.fraction_bits) + biased - leading, 65);
  // The kept bits above the point, and the dropped ones below it.
  const auto fixed = static_cast<unsigned __int128>(significand << unused) << 64 >> dropped;
  const auto kept = static_cast<uint64_t>(fixed >> 64), rest = static_cast<uint64_t>(fixed);

  constexpr uint64_t kHalf = uint64_t{1} << 63;
  const bool nearest = rule.rounding == Rounding::kNearest;
  const bool outward = rule.rounding == (negative ? Rounding::kDown : Rounding::kUp);
  const bool grows = nearest ? rest > kHalf - (kept & 1) : outward && rest != 0;
  // The leading one of a normal number adds one to the exponent, and so does a carry out of the fraction.
  const uint64_t magnitude = (static_cast<uint64_t>(biased - 1) << layout.fraction_bits) + kept + (grows ? 1 : 0);
  const bool may_overflow = (nearest || outward) && !rule.keeps_finite;
  return sign | std::min(magnitude, largest_finite(format) + (may_overflow ? 1 : 0));
}

}  // namespace

std::optional<FloatType> float_type(std::string_view word) {
  constexpr std::pair<std::string_view, FloatFormat> kNames[] = {
      {"f32", kF32}, {"f64", kF64}, {"f16", kF16}, {"bf16", kBf16}, {"tf32", kTf32}, {"e5m2", kE5m2}, {"e4m3", kE4m3}};
  const bool packed = word.ends_with("x2");
  if (packed) word.remove_suffix(2);
  for (const auto& [name, format] : kNames) {
    if (name == word) return FloatType{format, static_cast<uint8_t>(packed ? 2 : 1)};
  }
  return std::nullopt;
}

uint64_t round_double(FloatFormat format, double value, RoundingRule rule) {
  const FloatLayout layout = layout_of(format);
  if (std::isnan(value)) return layout.nan();
  if (std::isinf(value))
    return (value < 0 ? layout.sign() : 0) | (largest_finite(format) + (rule.keeps_finite ? 0 : 1));
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const auto biased = static_cast<int>(bits >> kDouble.fraction_bits);
  const uint64_t significand = bits % kDouble.least_normal() + (biased > 0 ? kDouble.least_normal() : 0);
  const int exponent = std::max(biased, 1) - kDouble.bias() - static_cast<int>(kDouble.fraction_bits);
  return round_number(format, std::signbit(value), significand, exponent, rule);
}

uint64_t round_integer(FloatFormat format, __int128 value, Rounding rounding) {
  return round_number(format, value < 0, static_cast<uint64_t>(value < 0 ? -value : value), 0, {rounding});
}

}  // namespace warpwise::engine
