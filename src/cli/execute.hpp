// Runs the user's program and collects what its processes send.
#pragma once

#include <optional>
#include <vector>

#include "cli/program.hpp"
#include "report/messages.hpp"
#include "report/report.hpp"
#include "report/suppressions.hpp"

namespace warpwise::cli {

struct Execution {
  Program program;  // With the environment that puts our library into it.
  report::Settings settings;
  std::optional<double> timeout_seconds;
  std::vector<report::Suppression> suppressions;
};

struct Outcome {
  report::Report report;
  bool used_cuda = false;  // Some process opened the channel.
};

// Shows progress and trace steps as they arrive. A crash, a timeout or Ctrl-C gives the report so far.
// Throws Error if the program cannot be started.
Outcome execute(Execution execution);

}  // namespace warpwise::cli
