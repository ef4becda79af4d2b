#include "gpu/comparison.hpp"

#include <algorithm>
#include <map>

namespace warpwise::gpu {
namespace {

using report::Change;
using report::Trend;

Trend trend_of(std::optional<double> before_ns, std::optional<double> now_ns, double threshold,
               double least_ns = kLeastChangeNs) {
  if (!before_ns) return Trend::kNew;
  if (!now_ns) return Trend::kGone;
  const double margin_ns = std::max(threshold * *before_ns, least_ns);
  if (*now_ns > *before_ns + margin_ns) return Trend::kSlower;
  return *now_ns < *before_ns - margin_ns ? Trend::kFaster : Trend::kSame;
}

}  // namespace

std::vector<Change> compare_runs(const std::vector<report::LaunchRecord>& before,
                                 const std::vector<report::LaunchRecord>& now, double threshold, double least_ns) {
  std::vector<Change> changes;
  std::map<std::pair<std::string, std::string>, size_t> indices;
  const auto add = [&](const report::LaunchRecord& launch, std::optional<double> Change::*side) {
    const auto [entry, added] = indices.try_emplace({launch.variant, launch.kernel}, changes.size());
    if (added) changes.push_back({launch.variant, launch.kernel});
    std::optional<double>& total_ns = changes[entry->second].*side;
    const double each_ns = launch.measured_ns.value_or(launch.predicted_ns.value_or(0));
    total_ns = total_ns.value_or(0) + launch.total_ns.value_or(each_ns * static_cast<double>(launch.count));
  };
  for (const report::LaunchRecord& launch : now) add(launch, &Change::now_ns);
  for (const report::LaunchRecord& launch : before) add(launch, &Change::before_ns);
  for (Change& change : changes) change.trend = trend_of(change.before_ns, change.now_ns, threshold, least_ns);
  return changes;
}

void choose_variant(std::vector<report::Variant>& variants) {
  const auto works = [](const report::Variant& variant) { return variant.problem.empty() && variant.same_output; };
  const auto first = std::ranges::find_if(variants, works);
  if (first == variants.end()) return;
  const auto cost = [&](const report::Variant& variant) { return std::pair(!works(variant), variant.best_ns); };
  const auto fastest = std::ranges::min_element(variants, {}, cost);
  (trend_of(first->best_ns, fastest->best_ns, kRunNoise) == Trend::kFaster ? fastest : first)->chosen = true;
}

}  // namespace warpwise::gpu
