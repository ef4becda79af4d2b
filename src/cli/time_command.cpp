#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "cli/command.hpp"
#include "cli/error.hpp"
#include "cli/measurement.hpp"
#include "cli/values.hpp"
#include "gpu/comparison.hpp"
#include "report/printers/timing_json.hpp"

namespace warpwise::cli {
namespace {

struct TimeOptions {
  MeasurementOptions measurement;
  std::optional<report::Report> earlier;
  std::optional<double> allowed_slowdown;
};

// Not read_file, so that the report may come through a pipe.
report::Report read_earlier_report(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  try {
    return report::read_measurements(file);
  } catch (const std::runtime_error& error) {
    throw Error(fmt::format("cannot use {}: {}", path, error.what()), "make one with `warpwise time --json FILE`");
  }
}

void compare(report::Report& report, const report::Report& earlier, double threshold) {
  report.changes = gpu::compare_runs(earlier.launches, report.launches, threshold);
  if (earlier.device != report.device) report.remarks.push_back("the earlier run was on " + earlier.device);
}

int time_launches(const TimeOptions& options) {
  if (options.allowed_slowdown && !options.earlier) throw Error("--fail-slower needs --compare");
  report::Report report = measure(options.measurement);
  if (options.earlier && report.failures.empty()) {
    compare(report, *options.earlier, options.allowed_slowdown.value_or(gpu::kRunNoise));
  }
  publish(report, options.measurement);
  // A kernel that crashes has no time, and must not pass for one that became faster.
  const bool worse = report.lost_launches + report.dropped_launches > 0 ||
                     std::ranges::count(report.changes, report::Trend::kSlower, &report::Change::trend) > 0;
  return options.allowed_slowdown && worse && report.failures.empty() ? kFoundError : exit_status(report);
}

}  // namespace

Command time_command() {
  const auto options = std::make_shared<TimeOptions>();
  Command command{
      .name = "time",
      .summary = "Time each launch of a program on the GPU",
      .examples = {"warpwise time sum.cu", "warpwise time matmul.cu --define TILE=8,16,32 --html tiles.html",
                   "warpwise time ./sum --compare old.json --fail-slower 10"},
      .run = [options] { return time_launches(*options); }};
  add_measurement_options(command, options->measurement);
  command.options.push_back({"--overlap", "",
                             "Let kernels in different streams run at once; their times are less exact",
                             [options](const std::string&) { options->measurement.settings.overlap_kernels = true; }});
  command.options.push_back({"--compare", "FILE", "Show what became faster or slower since this JSON report",
                             [options](const std::string& path) { options->earlier = read_earlier_report(path); }});
  command.options.push_back(
      {"--fail-slower", "PERCENT", "With --compare, exit with 1 if a kernel became this much slower",
       [options](const std::string& percent) { options->allowed_slowdown = parse_positive(percent) / 100; }});
  return command;
}

}  // namespace warpwise::cli
