// Each function means what the C library computes. The common ones are first estimated for all lanes with a series in
// doubles, and the library is called only where the estimate is too near a tie to say how the float will round.
#include "engine/isa/approximate.hpp"

#include <numbers>

#include "engine/isa/floating.hpp"

namespace warpwise::engine {
namespace {

using floating::canonical;

constexpr double kCircle = 2 * std::numbers::pi;

// The hardware first turns the angle into a float number of revolutions, which is why large angles lose digits.
double part_of_circle(float a) {
  const double exact = double{a} * static_cast<float>(1 / kCircle);
  const auto nearest = static_cast<float>(exact);
  const auto revolutions =
      std::bit_cast<float>(std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(exact) ? 1 : 0));
  return std::copysign(std::abs(revolutions) - std::trunc(std::abs(revolutions)), a);
}
float sine(float a) { return canonical(static_cast<float>(std::sin(part_of_circle(a) * kCircle))); }
float cosine(float a) { return canonical(static_cast<float>(std::cos(part_of_circle(a) * kCircle))); }
float logarithm(float a) { return canonical(std::log2(a)); }
float power_of_two(float a) { return canonical(std::exp2(a)); }
float hyperbolic_tangent(float a) { return canonical(std::tanh(a)); }

// Before it rounds to a float, the library's result lies within `doubt` of `value`.
struct Estimate {
  double value, doubt;
};

// The sum of x^n * coefficient(n).
template <size_t Terms, auto Coefficient, size_t N = 0>
double series(double x) {
  constexpr double kOwn = Coefficient(N);
  if constexpr (N + 1 == Terms) {
    return kOwn;
  } else {
    return std::fma(series<Terms, Coefficient, N + 1>(x), x, kOwn);
  }
}

constexpr double of_exponential(size_t n) { return n == 0 ? 1 : of_exponential(n - 1) / static_cast<double>(n); }
constexpr double of_sine(size_t n) { return (n % 2 == 0 ? 1 : -1) * of_exponential(2 * n + 1); }

// Within a quarter of a circle from zero.
double sine_of_part(double part) {
  const double angle = part * kCircle;
  return angle * series<9, of_sine>(angle * angle);
}

Estimate estimate_sine(float a) {
  const double part = part_of_circle(a), near = part - std::nearbyint(part), size = std::abs(near);
  return {part == 0 ? part : sine_of_part(std::copysign(std::min(size, 0.5 - size), near)), std::abs(part) * 0x1p-40};
}

Estimate estimate_cosine(float a) {
  const double part = part_of_circle(a);
  return {sine_of_part(0.25 - std::abs(part - std::nearbyint(part))), 0x1p-42};
}

Estimate estimate_power_of_two(float a) {
  constexpr double kShift = 0x1.8p52;  // It leaves the nearest whole number in the low bits.
  const double x = a < -200 ? -200 : a > 200 ? 200 : a, shifted = x + kShift;
  const auto scale =
      std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + layout_of(FloatFormat::kF64).bias()) << 52);
  const double value = series<10, of_exponential>((x - (shifted - kShift)) * std::numbers::ln2) * scale;
  return {value, value * 0x1p-32};
}

template <float (*Meaning)(float)>
inline void call_library(const float* arguments, float* results, LaneMask lanes) {
  for (unsigned lane : EachLane(lanes)) results[lane] = Meaning(arguments[lane]);
}

template <float (*Meaning)(float)>
void run_library(const Op& op, Warp& warp, LaneMask lanes) {
  call_library<Meaning>(warp.cells<float>(op.at[1]), warp.cells<float>(op.at[0]), lanes);
}

template <float (*Meaning)(float), Estimate (*Estimator)(float)>
void run_estimate(const Op& op, Warp& warp, LaneMask lanes) {
  const float* arguments = warp.cells<float>(op.at[1]);
  alignas(64) float results[kLanes];
  LaneMask doubtful = 0;
  for_all_lanes([&](unsigned lane) {
    const auto [value, doubt] = Estimator(arguments[lane]);
    const auto least = static_cast<float>(value - doubt), most = static_cast<float>(value + doubt);
    results[lane] = least;
    doubtful |= least == most ? 0 : kLaneBits<uint32_t>[lane];
  });
  call_library<Meaning>(arguments, results, doubtful & lanes);
  write_lanes<float>(warp, op.at[0], lanes, [&](unsigned lane) { return results[lane]; });
}

}  // namespace

Handler approximation_handler(Approximation function, VectorPath path) {
  // Without fused multiply-adds the series would be the slower.
  const bool estimates = path != VectorPath::kPortable;
  switch (function) {
    case Approximation::kSine:
      return estimates ? vectorised<run_estimate<sine, estimate_sine>>(path) : run_library<sine>;
    case Approximation::kCosine:
      return estimates ? vectorised<run_estimate<cosine, estimate_cosine>>(path) : run_library<cosine>;
    case Approximation::kPowerOfTwo:
      return estimates ? vectorised<run_estimate<power_of_two, estimate_power_of_two>>(path)
                       : run_library<power_of_two>;
    case Approximation::kLogarithm:
      return run_library<logarithm>;
    default:
      return run_library<hyperbolic_tangent>;
  }
}

}  // namespace warpwise::engine
