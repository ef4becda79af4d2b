// Findings about speed. Each piece of advice predicts its gain by running the time model on a changed workload.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/finished_launch.hpp"
#include "report/finding.hpp"

namespace warpwise::perf {

using Findings = std::vector<report::Finding>;

Findings advise(const FinishedLaunch& launch, bool first_of_kernel);

// Each in the file of its subject.
void advise_on_accesses(const FinishedLaunch& launch, Findings& findings);
void advise_on_divergence(const FinishedLaunch& launch, Findings& findings);
void advise_on_shape(const FinishedLaunch& launch, Findings& findings);
void warn_if_dead(const FinishedLaunch& launch, Findings& findings);

// Whether a gain is worth the reader's attention.
bool matters(const FinishedLaunch& launch, double gain_ns);

struct Advice {
  report::Kind kind;
  std::optional<uint32_t> site;  // Empty for advice on the kernel as a whole.
  double gain_ns;
  std::string evidence, change;
};
report::Finding to_finding(const FinishedLaunch& launch, Advice advice);

}  // namespace warpwise::perf
