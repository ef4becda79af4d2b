#include "cli/command.hpp"
#include "cli/comparison.hpp"
#include "cli/error.hpp"
#include "cli/measurement.hpp"

namespace warpwise::cli {
namespace {

struct TimeOptions {
  MeasurementOptions measurement;
  Comparison comparison{report::TimeSource::kMeasured};
};

int time_launches(const TimeOptions& options) {
  options.comparison.check();
  report::Report report = measure(options.measurement);
  options.comparison.apply(report);
  publish(report, options.measurement);
  return options.comparison.fails(report) ? kFoundError : exit_status(report);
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
  options->comparison.add_options(command);
  return command;
}

}  // namespace warpwise::cli
