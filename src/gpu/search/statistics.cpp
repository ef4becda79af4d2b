#include "gpu/search/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise::gpu {
namespace {

// For normal noise the median's error is 1.253 sigma / sqrt(n), and the interquartile range is 1.349 sigma.
constexpr double kErrorPerSpread = 1.253 / 1.349;
constexpr double kErrorsApart = 3;

// Gains below these come and go with the placement of memory and the timer's step, however many samples are taken.
constexpr double kLeastGain = 0.02;
constexpr double kLeastGainNs = 200;

double quantile(const std::vector<double>& sorted, double share) {
  const double position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - std::floor(position));
}

}  // namespace

report::Timing summarize(std::vector<double> samples_ns) {
  std::ranges::sort(samples_ns);
  return {.median_ns = quantile(samples_ns, 0.5),
          .spread_ns = quantile(samples_ns, 0.75) - quantile(samples_ns, 0.25),
          .samples = static_cast<uint32_t>(samples_ns.size())};
}

double error_ns(const report::Timing& timing) { return kErrorPerSpread * timing.spread_ns / std::sqrt(timing.samples); }

bool clearly_faster(const report::Timing& a, const report::Timing& b) {
  const double noise_ns = kErrorsApart * std::hypot(error_ns(a), error_ns(b));
  return b.median_ns - a.median_ns > std::max({noise_ns, kLeastGain * b.median_ns, kLeastGainNs});
}

}  // namespace warpwise::gpu
