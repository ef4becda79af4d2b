#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/execute/launch.hpp"
#include "perf/model/time_model.hpp"
#include "perf/observations.hpp"
#include "report/finding.hpp"

namespace warpwise::perf {

// The user's source lines that a kernel's instructions come from.
struct SourceLines {
  explicit SourceLines(const engine::Kernel& kernel);

  std::vector<report::Location> locations;        // By file, then line.
  std::vector<std::optional<uint32_t>> of_sites;  // Indices into `locations`.
  bool in_library = false;                        // The kernel is not the user's, who could not act on advice.
  // The names of the kernel's parameters, read from its source when first asked for. None if that fails.
  const std::vector<std::string>& parameter_names(const engine::Kernel& kernel) const;

 private:
  mutable std::optional<std::vector<std::string>> parameter_names_;
};

class Recompiler;

// All that is known about a launch on one device, for the counters, the explanation and the advice.
struct FinishedLaunch {
  Target target;
  const SourceLines& source;
  const engine::LaunchConfig& config;
  std::span<const engine::Launch::Tally> tallies;
  const Observations& observations;
  Workload workload;
  Estimate estimate;
  Recompiler* recompiler = nullptr;  // Null if the kernel cannot be compiled again.
};

}  // namespace warpwise::perf
