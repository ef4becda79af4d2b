#include "cli/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "cli/error.hpp"
#include "cli/values.hpp"
#include "gpu/comparison.hpp"

namespace warpwise::cli {
namespace {

using report::TimeSource;

// Not read_file, so that the report may come through a pipe.
report::Report read_earlier_report(const std::string& path, TimeSource source) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  try {
    return report::read_measurements(file, source);
  } catch (const std::runtime_error& error) {
    throw Error(
        fmt::format("cannot use {}: {}", path, error.what()),
        fmt::format("make one with `warpwise {} --json FILE`", source == TimeSource::kMeasured ? "time" : "run"));
  }
}

}  // namespace

void Comparison::add_options(Command& command) {
  command.options.push_back({"--compare", "FILE", "Show what became faster or slower since this JSON report",
                             [this](const std::string& path) { earlier_ = read_earlier_report(path, source_); }});
  command.options.push_back(
      {"--fail-slower", "PERCENT", "With --compare, exit with 1 if a kernel became this much slower",
       [this](const std::string& percent) { allowed_slowdown_ = parse_positive(percent) / 100; }});
}

void Comparison::check() const {
  if (allowed_slowdown_ && !earlier_) throw Error("--fail-slower needs --compare");
}

// Predictions have no noise, so even the change of a short kernel counts.
void Comparison::apply(report::Report& report) const {
  if (!earlier_ || !report.failures.empty()) return;
  report.changes = gpu::compare_runs(earlier_->launches, report.launches, allowed_slowdown_.value_or(gpu::kRunNoise),
                                     source_ == TimeSource::kMeasured ? gpu::kLeastChangeNs : 0);
  if (earlier_->device != report.device) report.remarks.push_back("the earlier run was on " + earlier_->device);
}

// A kernel that crashes has no time, and must not pass for one that became faster.
bool Comparison::fails(const report::Report& report) const {
  const bool worse = report.lost_launches + report.dropped_launches > 0 ||
                     std::ranges::count(report.changes, report::Trend::kSlower, &report::Change::trend) > 0;
  return allowed_slowdown_ && worse && report.failures.empty();
}

}  // namespace warpwise::cli
