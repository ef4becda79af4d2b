#include "gpu/distinct_launches.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "gpu/search/statistics.hpp"

namespace warpwise::gpu {
namespace {

using report::LaunchRecord;
using Group = std::vector<const LaunchRecord*>;

// Among launches this close to the slowest the earliest is taken, because each restart has to get there.
constexpr double kAboutAsSlow = 0.8;

auto identity(const LaunchRecord& launch) {
  const report::Location place = launch.location.value_or(report::Location{});
  const auto extents = [](device::Dim3 shape) { return std::tuple(shape.x, shape.y, shape.z); };
  return std::tuple(launch.kernel, extents(launch.grid), extents(launch.block), place.file, place.line, launch.origin);
}

LaunchRecord merge(const Group& group) {
  std::vector<double> times_ns;
  uint64_t count = 0;
  double total_ns = 0;
  for (const LaunchRecord* launch : group) {
    times_ns.push_back(*launch->measured_ns);
    count += launch->count;
    total_ns += *launch->measured_ns * static_cast<double>(launch->count);
  }
  const double slow_ns = kAboutAsSlow * std::ranges::max(times_ns);
  LaunchRecord merged =
      **std::ranges::find_if(group, [&](const auto* launch) { return launch->measured_ns >= slow_ns; });
  const report::Timing timing = summarize(times_ns);
  merged.count = count;
  merged.measured_ns = timing.median_ns;
  if (count > 1) merged.spread_ns = timing.spread_ns;
  merged.total_ns = total_ns;
  return merged;
}

}  // namespace

std::vector<LaunchRecord> distinct_launches(const std::vector<LaunchRecord>& launches) {
  std::map<decltype(identity({})), size_t> indices;
  std::vector<Group> groups;
  for (const LaunchRecord& launch : launches) {
    const auto [entry, added] = indices.try_emplace(identity(launch), groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(&launch);
  }
  std::vector<LaunchRecord> distinct(groups.size());
  std::ranges::transform(groups, distinct.begin(), merge);
  return distinct;
}

}  // namespace warpwise::gpu
