// A pass works in floats and 32-bit integers, eight results at a time. Where that could overflow or underflow, which
// takes a NaN, an infinity or an exponent beyond 100 either way, those eight are done in doubles instead.
#include "engine/isa/tensor_core.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/code/simd.hpp"

namespace warpwise::engine {
namespace {

using enum FloatFormat;
using simd::Floats;
using simd::Integers;
using simd::kWidth;

constexpr FloatLayout kSingle = layout_of(kF32);
constexpr int32_t kSingleBias = kSingle.bias(), kSingleFraction = kSingle.fraction_bits,
                  kMagnitude = kSingle.sign() - 1;

// The power of two that the exponent field stands for, or zero for a zero.
double unit_of(double value, double least_normal) {
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & layout_of(kF64).infinity());
  return value == 0 ? 0 : std::clamp(power, least_normal, 0x1p128);
}

int least_exponent_of(FloatFormat format) { return 1 - layout_of(format).bias(); }

[[gnu::noinline]] void accumulate_in_doubles(const Tiles& tiles, const TensorPass& pass, unsigned row, unsigned first) {
  const bool half = pass.result == kF16;
  const double least_factor = std::ldexp(1, least_exponent_of(pass.factors));
  const double least_in_b = std::ldexp(1, least_exponent_of(pass.factors_in_b));
  const double least_result = std::ldexp(1, least_exponent_of(pass.result));
  const double precision = std::ldexp(1, half ? -10 : -pass.float_fraction_bits);
  for (unsigned column = first; column < first + kWidth; ++column) {
    const float *a = tiles.a + row * tiles.k, *b = tiles.b + column;
    float& result = tiles.sums[row * tiles.n + column];
    double largest = unit_of(result, least_result);
    for (unsigned k = 0; k < tiles.k; ++k) {
      largest = std::max(largest, unit_of(a[k], least_factor) * unit_of(b[k * tiles.n], least_in_b));
    }
    const double scale = (1 << pass.kept_bits) / (largest == 0 ? 1 : largest);
    double total = std::trunc(result * scale);
    for (unsigned k = 0; k < tiles.k; ++k) total += std::trunc(double{a[k]} * b[k * tiles.n] * scale);
    const double sum = total / scale, last_place = std::max(unit_of(sum, least_result), least_result) * precision;
    const double kept = (half ? std::nearbyint(sum / last_place) : std::trunc(sum / last_place)) * last_place;
    // No zero has a sign.
    result = static_cast<float>(std::abs(kept) >= (half ? 0x1p16 : 0x1p128) ? kept * HUGE_VAL : kept + 0.0);
  }
}

// The exponents that stand for a zero and for what is not finite. Sums of two stay apart from those of numbers.
constexpr int32_t kOfZero = -(1 << 12), kOfNonFinite = 1 << 14;
constexpr int32_t kFarthestExponent = 100;

[[gnu::always_inline]] inline Integers exponents_of(const float* values, int32_t least) {
  const Integers size = simd::load<Integers>(values) & kMagnitude, field = size >> kSingleFraction;
  const Integers of_number = simd::max(field - kSingleBias, Integers{} + least);
  return size == 0 ? kOfZero : field == 2 * kSingleBias + 1 ? kOfNonFinite : of_number;
}

[[gnu::always_inline]] inline Floats power_of_two(const Integers& exponent) {
  return reinterpret_cast<Floats>((exponent + kSingleBias) << kSingleFraction);
}

// Rounds total * 2^exponent to the result's format.
[[gnu::always_inline]] inline Floats rounded(const Integers& total, const Integers& exponent, const TensorPass& pass) {
  const Integers size = total < 0 ? -total : total;
  const auto nearest = __builtin_convertvector(size, Floats);
  const auto back = __builtin_convertvector(nearest, Integers);
  const Integers cut = reinterpret_cast<Integers>(nearest) + (back > size), sign = total & ~kMagnitude;
  if (pass.result != kF16) {
    const Integers kept = cut & -(1 << (kSingleFraction - pass.float_fraction_bits));
    return reinterpret_cast<Floats>(kept | sign) * power_of_two(exponent);
  }
  // An odd last bit keeps an inexact sum off the ties. Floats near `far` are as far apart as the halves near the sum.
  const Floats sum = reinterpret_cast<Floats>(cut | ((back != size) & 1) | sign) * power_of_two(exponent);
  const Integers unit = (reinterpret_cast<Integers>(sum) & kMagnitude) >> kSingleFraction;
  const Floats far = power_of_two(simd::max(unit - kSingleBias, Integers{} + least_exponent_of(kF16))) * 0x1.8p13F;
  const Floats kept = (sum + far) - far;
  return (kept >= 0x1p16F) | (kept <= -0x1p16F) ? kept * HUGE_VALF : kept;
}

constexpr unsigned kRows = 4;  // They share each load of B.

struct Exponents {
  alignas(64) std::array<int32_t, Tiles::kMostCells> a, b;
};

inline void accumulate_block(const Tiles& tiles, const TensorPass& pass, const Exponents& exponents, unsigned row,
                             unsigned column) {
  const size_t n = tiles.n, depth = tiles.k;
  float* sums = tiles.sums + row * n + column;
  Integers largest[kRows], unfit[kRows], products[kRows] = {};
  Floats scales[kRows];
  for (unsigned i = 0; i < kRows; ++i) largest[i] = exponents_of(sums + i * n, least_exponent_of(pass.result));
  for (size_t k = 0; k < depth; ++k) {
    const auto b = simd::load<Integers>(&exponents.b[k * n + column]);
    for (unsigned i = 0; i < kRows; ++i) largest[i] = simd::max(largest[i], b + exponents.a[(row + i) * depth + k]);
  }
  for (unsigned i = 0; i < kRows; ++i) {
    largest[i] = largest[i] < kOfZero / 2 ? 0 : largest[i];
    unfit[i] = (largest[i] > kFarthestExponent) | (largest[i] < -kFarthestExponent);
    largest[i] &= ~unfit[i];
    scales[i] = power_of_two(int32_t{pass.kept_bits} - largest[i]);
  }
  for (size_t k = 0; k < depth; ++k) {
    const auto b = simd::load<Floats>(tiles.b + k * n + column);
    for (unsigned i = 0; i < kRows; ++i) {
      const auto term = __builtin_convertvector(b * tiles.a[(row + i) * depth + k] * scales[i], Integers);
      products[i] =
          reinterpret_cast<Integers>(reinterpret_cast<simd::Words>(products[i]) + reinterpret_cast<simd::Words>(term));
    }
  }
  constexpr int32_t kLargestSum = 15 << 27;  // It leaves room for the addend.
  for (unsigned i = 0; i < kRows; ++i) {
    if (simd::any(unfit[i] | (products[i] > kLargestSum) | (products[i] < -kLargestSum))) {
      accumulate_in_doubles(tiles, pass, row + i, column);
      continue;
    }
    const auto addend = __builtin_convertvector(simd::load<Floats>(sums + i * n) * scales[i], Integers);
    simd::store(sums + i * n, rounded(products[i] + addend, largest[i] - int32_t{pass.kept_bits}, pass));
  }
}

void run_pass(const Tiles& tiles, const TensorPass& pass) {
  Exponents exponents;
  const int32_t least = least_exponent_of(pass.factors);
  for (unsigned at = 0; at < tiles.m * tiles.k; at += kWidth)
    simd::store(&exponents.a[at], exponents_of(tiles.a + at, least));
  for (unsigned at = 0; at < tiles.k * tiles.n; at += kWidth)
    simd::store(&exponents.b[at], exponents_of(tiles.b + at, least_exponent_of(pass.factors_in_b)));
  for (unsigned row = 0; row < tiles.m; row += kRows) {
    for (unsigned column = 0; column < tiles.n; column += kWidth) accumulate_block(tiles, pass, exponents, row, column);
  }
}

void run_exactly(const Tiles& tiles) {
  const size_t n = tiles.n, depth = tiles.k;
  for (size_t row = 0; row < tiles.m; row += kRows) {
    for (size_t column = 0; column < n; column += kWidth) {
      Floats sums[kRows];
      for (unsigned i = 0; i < kRows; ++i) sums[i] = simd::load<Floats>(tiles.sums + (row + i) * n + column);
      for (size_t k = 0; k < depth; ++k) {
        const auto b = simd::load<Floats>(tiles.b + k * n + column);
        for (unsigned i = 0; i < kRows; ++i) sums[i] += b * tiles.a[(row + i) * depth + k];
      }
      for (unsigned i = 0; i < kRows; ++i) simd::store(tiles.sums + (row + i) * n + column, sums[i]);
    }
  }
}

void run_decode(FloatFormat format, const uint32_t* words, unsigned shift, unsigned count, float* to) {
  const FloatLayout layout = layout_of(format);
  const auto field = static_cast<int32_t>(layout.sign() - 1), largest = static_cast<int32_t>(largest_finite(format));
  const auto least_normal = static_cast<int32_t>(layout.least_normal()),
             infinity = static_cast<int32_t>(layout.infinity());
  const int32_t widening = kSingleFraction - static_cast<int32_t>(layout.fraction_bits);
  const int32_t rebias = (kSingleBias - layout.bias()) << kSingleFraction, single_infinity = kSingle.infinity();
  const auto least = std::bit_cast<float>(rebias + (1 << kSingleFraction));
  for (unsigned at = 0; at < count; at += kWidth) {
    const simd::Words bits = simd::load<simd::Words>(words + at) >> shift;
    const Integers size = reinterpret_cast<Integers>(bits) & field;
    Integers wide = size << widening;
    if (rebias != 0) {
      const Floats subnormal = reinterpret_cast<Floats>(wide + std::bit_cast<int32_t>(least)) - least;
      const Integers special = size == infinity ? Integers{} + single_infinity : Integers{} + kMagnitude;
      wide = size < least_normal ? reinterpret_cast<Integers>(subnormal) : size > largest ? special : wide + rebias;
    }
    simd::store(to + at, wide | (reinterpret_cast<Integers>(bits << (32 - layout.bits())) & ~kMagnitude));
  }
}

}  // namespace

void accumulate_pass(VectorPath path, const Tiles& tiles, const TensorPass& pass) {
  vectorised<run_pass>(path)(tiles, pass);
}

void accumulate_exactly(VectorPath path, const Tiles& tiles) { vectorised<run_exactly>(path)(tiles); }

void decode_floats(VectorPath path, FloatFormat format, const uint32_t* words, unsigned shift, unsigned count,
                   float* to) {
  vectorised<run_decode>(path)(format, words, shift, count, to);
}

}  // namespace warpwise::engine
