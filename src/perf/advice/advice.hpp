// Findings about speed. Each piece of advice predicts its gain by running the time model on a changed workload.
#pragma once

#include <functional>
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
void advise_on_doubles(const FinishedLaunch& launch, Findings& findings);
void advise_on_registers(const FinishedLaunch& launch, Findings& findings);
void advise_on_reuse(const FinishedLaunch& launch, Findings& findings);
void advise_on_shape(const FinishedLaunch& launch, Findings& findings);
void warn_if_dead(const FinishedLaunch& launch, Findings& findings);

inline constexpr double kLeastGain = 0.05;  // Of the launch's time.

// Whether a gain is worth the reader's attention.
bool matters(const FinishedLaunch& launch, double gain_ns, double least_gain = kLeastGain);

// What the launch would save with this workload, and this code if any is given. 0 if the block would not fit.
double gain_of(const FinishedLaunch& launch, const Workload& workload, const MachineCode* code = nullptr);

// The launch's code, with the work of each instruction changed.
MachineCode rewrite(const FinishedLaunch& launch, const std::function<Work(const engine::Site&, const Work&)>& change);

// The shared variable or the parameter that an access goes through, as "`tile`". Empty if it is not known.
std::string operand_of(const FinishedLaunch& launch, const Traffic& traffic);

struct Advice {
  report::Kind kind;
  std::optional<uint32_t> site;  // Empty for advice on the kernel as a whole.
  double gain_ns;
  std::string evidence, change;
};
report::Finding to_finding(const FinishedLaunch& launch, Advice advice);

// Adds the advice if there is any and it matters, and says whether it did.
bool offer(const FinishedLaunch& launch, std::optional<Advice> advice, Findings& findings,
           double least_gain = kLeastGain);

}  // namespace warpwise::perf
