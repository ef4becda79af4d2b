#include "perf/advice/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "perf/model/pipeline.hpp"
#include "report/text.hpp"

namespace warpwise::perf {
namespace {

constexpr double kLeastWork = 0.2;  // Of the launch cost. Less work is not examined, which keeps tiny launches cheap.

// The kernel as a whole stands at its first instruction that has a line.
std::vector<report::Location> locate(const SourceLines& source, std::optional<uint32_t> site) {
  if (site && source.of_sites[*site]) return {source.locations[*source.of_sites[*site]]};
  const auto first = std::ranges::find_if(source.of_sites, [](const auto& line) { return line.has_value(); });
  if (first == source.of_sites.end()) return {};
  return {source.locations[**first]};
}

void warn_of_watchdog(const FinishedLaunch& launch, Findings& findings) {
  const device::Profile& profile = launch.target.profile;
  if (!profile.watchdog || launch.estimate.ns <= device::kWatchdogNs) return;
  findings.push_back(
      {.kind = report::Kind::kWatchdog,
       .severity = report::Severity::kWarning,
       .message = fmt::format("the launch would take about {} on {}, and a GPU that drives a display may be "
                              "reset after {:.0f} s",
                              report::format_duration(launch.estimate.ns), profile.name, device::kWatchdogNs / 1e9),
       .kernel = launch.target.kernel.name,
       .locations = locate(launch.source, std::nullopt),
       .help = "split the work over several shorter launches, or run it on a GPU without a display"});
}

}  // namespace

bool matters(const FinishedLaunch& launch, double gain_ns, double least_gain) {
  return gain_ns >= least_gain * launch.estimate.ns;
}

double gain_of(const FinishedLaunch& launch, const Workload& workload, const MachineCode* code) {
  const Target& target = launch.target;
  if (device::occupancy(target.profile.architecture, workload.block).blocks == 0) return 0;
  return launch.estimate.ns -
         estimate({target.profile, target.kernel, code != nullptr ? *code : target.code}, workload).ns;
}

MachineCode rewrite(const FinishedLaunch& launch, const std::function<Work(const engine::Site&, const Work&)>& change) {
  MachineCode code = launch.target.code;
  for (Stretch& stretch : code.stretches) {
    Work before, after;
    for (auto& [site, work] : stretch.parts) {
      before.add(work);
      work = change(launch.target.kernel.sites[site], work);
      after.add(work);
    }
    after.cycles = before.cycles > 0 ? stretch.work.cycles * after.cycles / before.cycles : stretch.work.cycles;
    stretch.work = after;
  }
  return code;
}

// Of the pointers into the access's allocation, it is taken to come from the last one that is not beyond it.
std::string operand_of(const FinishedLaunch& launch, const Traffic& traffic) {
  const engine::Kernel& kernel = launch.target.kernel;
  std::string name =
      traffic.is_shared() && traffic.variable < kernel.shared.size() ? kernel.shared[traffic.variable].name : "";
  uint64_t nearest = traffic.is_global() ? traffic.largest_allocation_bytes : 0;
  for (size_t index = 0; index < kernel.parameters.size() && traffic.is_global(); ++index) {
    uint64_t pointer = 0;
    if (kernel.parameters[index].size != sizeof pointer) continue;
    std::memcpy(&pointer, &launch.config.parameters[kernel.parameters[index].offset], sizeof pointer);
    const uint64_t distance = traffic.first_address - pointer;
    if (distance > nearest) continue;
    const std::vector<std::string>& names = launch.source.parameter_names(kernel);
    const bool is_ambiguous = distance == nearest && !name.empty();
    name = names.empty() || is_ambiguous ? "" : names[index];
    nearest = distance;
  }
  return name.empty() ? name : "`" + name + "`";
}

bool offer(const FinishedLaunch& launch, std::optional<Advice> advice, Findings& findings, double least_gain) {
  if (!advice || !matters(launch, advice->gain_ns, least_gain)) return false;
  findings.push_back(to_finding(launch, std::move(*advice)));
  return true;
}

report::Finding to_finding(const FinishedLaunch& launch, Advice advice) {
  const std::string gain = fmt::format(
      "predicted gain on {}: {} of {} ({:.0f}%)", launch.target.profile.name, report::format_duration(advice.gain_ns),
      report::format_duration(launch.estimate.ns), 100 * advice.gain_ns / launch.estimate.ns);
  return {.kind = advice.kind,
          .severity = report::Severity::kNote,
          .message = std::move(advice.evidence),
          .kernel = launch.target.kernel.name,
          .locations = locate(launch.source, advice.site),
          .notes = {{gain}},
          .help = std::move(advice.change),
          .predicted_gain_ns = advice.gain_ns};
}

Findings advise(const FinishedLaunch& launch, bool first_of_kernel) {
  Findings findings;
  warn_of_watchdog(launch, findings);
  if (launch.source.in_library) return findings;
  if (first_of_kernel) warn_if_dead(launch, findings);
  const bool is_dead = !findings.empty() && findings.back().kind == report::Kind::kDeadKernel;
  if (is_dead || launch.estimate.ns < (1 + kLeastWork) * launch.target.profile.speed.launch_ns) return findings;
  const size_t warnings = findings.size();
  // A pipeline means to have few blocks, much shared memory and warps in which one lane works.
  if (is_pipelined(launch.workload)) {
    advise_on_accesses(launch, findings);
    advise_on_doubles(launch, findings);
    return findings;
  }
  advise_on_shape(launch, findings);
  advise_on_accesses(launch, findings);
  advise_on_registers(launch, findings);
  // A rewrite is advised only once nothing simpler is left.
  if (findings.size() == warnings) advise_on_reuse(launch, findings);
  advise_on_divergence(launch, findings);
  advise_on_doubles(launch, findings);
  return findings;
}

}  // namespace warpwise::perf
