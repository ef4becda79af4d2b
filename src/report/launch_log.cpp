#include "report/launch_log.hpp"

#include <cmath>

namespace warpwise::report {
namespace {

std::string bytes_of(const auto& value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

std::string shape_and_line(const LaunchRecord& launch) {
  return bytes_of(launch.grid) + bytes_of(launch.block) + bytes_of(launch.location ? launch.location->line : 0) +
         bytes_of(launch.origin) + launch.kernel;
}

void fold(LaunchRecord& into, const LaunchRecord& launch) {
  into.count += launch.count;
  into.replayed += launch.replayed;
  into.only_counted += launch.only_counted;
  const double share = static_cast<double>(launch.count) / static_cast<double>(into.count);
  for (const auto time : {&LaunchRecord::engine_cpu_seconds, &LaunchRecord::predicted_ns, &LaunchRecord::measured_ns}) {
    if (into.*time && launch.*time) *(into.*time) += (*(launch.*time) - *(into.*time)) * share;
  }
}

template <class Visit>
void each_counter(Counters& counters, std::array<double, 10>& sums, Visit visit) {
  auto& [instructions, lanes, loads, load_sectors, stores, store_sectors, wavefronts, ideal, bulk_loads, bulk_stores] =
      counters;
  double* sum = sums.data();
  [&](auto&... counter) { (visit(counter, *sum++), ...); }(instructions, lanes, loads, load_sectors, stores,
                                                           store_sectors, wavefronts, ideal, bulk_loads, bulk_stores);
}

}  // namespace

void LaunchLog::add(LaunchRecord launch) {
  const std::string kind = shape_and_line(launch), identity = bytes_of(launch.counters.value_or(Counters{})) + kind;
  const auto equal = equal_.find(identity);
  if (equal != equal_.end() && launches_.size() >= kUnfoldedLaunches) return fold(launches_[equal->second], launch);
  if (launches_.size() < kDistinctLaunches || !launch.counters) {
    equal_[identity] = launches_.size();
    return launches_.push_back(std::move(launch));
  }
  const auto [entry, is_new] = averages_.try_emplace(kind, Average{launches_.size()});
  each_counter(*launch.counters, entry->second.sums,
               [&](auto counter, double& sum) { sum += static_cast<double>(counter) * launch.count; });
  if (is_new) return launches_.push_back(std::move(launch));
  LaunchRecord& mean = launches_[entry->second.index];
  mean.averaged = mean.averaged || mean.counters != launch.counters;
  fold(mean, launch);
}

std::vector<LaunchRecord> LaunchLog::finish() && {
  for (auto& [kind, average] : averages_) {
    LaunchRecord& mean = launches_[average.index];
    if (!mean.averaged) continue;
    each_counter(*mean.counters, average.sums, [&]<class Counter>(Counter& counter, double sum) {
      counter = static_cast<Counter>(std::is_integral_v<Counter> ? std::round(sum / mean.count) : sum / mean.count);
    });
  }
  return std::move(launches_);
}

}  // namespace warpwise::report
