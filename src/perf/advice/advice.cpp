#include "perf/advice/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/text.hpp"

namespace warpwise::perf {
namespace {

constexpr double kLeastGain = 0.05;  // Of the launch's time.
constexpr double kLeastWork = 0.2;   // Of the launch cost. Less work is not examined, which keeps tiny launches cheap.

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

bool matters(const FinishedLaunch& launch, double gain_ns) { return gain_ns >= kLeastGain * launch.estimate.ns; }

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
  advise_on_shape(launch, findings);
  advise_on_accesses(launch, findings);
  advise_on_divergence(launch, findings);
  return findings;
}

}  // namespace warpwise::perf
