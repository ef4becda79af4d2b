// What `time` and `tune` share: running a program on the GPU, once for each variant of a sweep.
#pragma once

#include <chrono>
#include <functional>

#include "cli/outputs.hpp"
#include "cli/repeated_input.hpp"
#include "cli/sweep.hpp"
#include "report/messages.hpp"

namespace warpwise::cli {

struct MeasurementOptions {
  ProgramOptions program;
  Sweep sweep;
  Outputs outputs;
  report::Settings settings;
};

// Adds the program's options, --define, --arg and the output files. `options` must live as long as the command.
void add_measurement_options(Command& command, MeasurementOptions& options);

// A run that has just been timed, and what it takes to run it again.
struct TimedRun {
  report::Report& report;
  const Invocation& invocation;
  RepeatedInput& input;
  std::chrono::milliseconds duration;
};
using FollowUp = std::function<void(const TimedRun&)>;  // May throw Interrupted.

// Failures are in the report, so that the output files never keep an earlier run's.
report::Report measure(const MeasurementOptions& options, const FollowUp& follow_up = nullptr);

// Prints the report and writes the files that were asked for.
void publish(const report::Report& report, const MeasurementOptions& options);

}  // namespace warpwise::cli
