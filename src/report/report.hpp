// Everything that one run of a program produced.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/comparisons.hpp"
#include "report/finding.hpp"
#include "report/launch.hpp"

namespace warpwise::report {

// Why warpwise could not do its job. Any failure makes the exit status 125.
struct Failure {
  std::string message;  // In lower case and without a full stop.
  std::optional<Location> location;
  std::string help;
  bool unsupported = false;  // The program may be right, but reached an instruction or a call that warpwise lacks.
};

struct Report {
  std::string device;
  int program_status = 0;  // 128 + N after signal N.
  bool timed_out = false, stopped_in_launch = false;
  bool interrupted = false;            // The user asked warpwise to end, so nothing further should be started.
  bool sampled = false;                // Some blocks did not run, so the program's results and status mean nothing.
  std::vector<Finding> findings;       // Errors, then warnings, then notes; by predicted gain, else as found.
  std::vector<LaunchRecord> launches;  // In launch order.
  std::vector<Failure> failures;
  std::vector<std::string> remarks;  // What the reader should know about the run as a whole.
  uint64_t suppressed = 0;           // Findings that a comment, a suppression file or a baseline silenced.

  // From `time` and `tune`.
  std::vector<LaunchRecord> distinct_launches;  // One for each variant, kernel, shape and line.
  uint64_t lost_launches = 0;
  uint64_t dropped_launches = 0;
  std::vector<Variant> variants;
  std::vector<Change> changes;
};

}  // namespace warpwise::report
