// Barriers and warp collectives that not all of their threads reach, and launches that never end.
#include <fmt/core.h>

#include <algorithm>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks {
namespace {

using engine::Fault;
using engine::FaultKind;
using report::Kind;

// "lane 3", "lanes 0-7, 16"
std::string describe_lanes(engine::LaneMask lanes) {
  std::string text = engine::lane_count(lanes) == 1 ? "lane " : "lanes ";
  while (lanes != 0) {
    const unsigned first = engine::first_lane(lanes), end = first + std::countr_one(lanes >> first);
    text += end - first == 1 ? fmt::format("{}", first) : fmt::format("{}-{}", first, end - 1);
    lanes &= ~engine::lanes_below(end);
    if (lanes != 0) text += ", ";
  }
  return text;
}

report::Finding describe_hang(const engine::Launch& launch) {
  report::Finding finding{
      .kind = Kind::kHang,
      .message = "the kernel never ends: every thread that is left waits for something that no thread will do",
      .kernel = launch.kernel().name,
      .help =
          "check that each wait has a thread that can end it; blocks can wait for one another "
          "only if all of them fit on the device at once"};
  // A spinning warp is usually the cause, and those at a barrier wait for it.
  for (const engine::Position& position : launch.positions()) {
    add_location(finding, position.location);
    finding.notes.push_back({position.description, position.location});
  }
  return finding;
}

report::Finding describe_fault(const engine::Launch& launch, const RepeatedFault& repeated) {
  const Fault& fault = repeated.first;
  if (fault.kind == FaultKind::kHang) return describe_hang(launch);
  const bool of_warp = fault.kind >= FaultKind::kLaneNotInMask;
  report::Finding finding = finding_for(launch, repeated, of_warp ? Kind::kWarpMask : Kind::kBarrierDivergence, {});
  finding.help = of_warp ? "compute the mask with __ballot_sync before the lanes part, or let every lane make the call"
                         : "let every thread of the block reach the same barrier: guard the work, not the barrier";
  const std::string absent =
      fmt::format("{} of a block's {} threads", fault.absent_threads, launch.config().block.volume());
  switch (fault.kind) {
    case FaultKind::kBarrierSkipped:
      finding.message = absent + " go round this barrier";
      break;
    case FaultKind::kReturnBeforeBarrier:
      finding.severity = report::Severity::kWarning;
      finding.message = absent + " return before this barrier";
      break;
    case FaultKind::kBarrierMismatch:
      finding.message = "the threads of a block wait at different barriers";
      add_location(finding, innermost_line(launch, *fault.other), "the others wait here");
      break;
    case FaultKind::kLaneNotInMask:
      finding.message =
          fmt::format("the mask {:#010x} leaves out {}, which made the call", fault.mask, describe_lanes(fault.lanes));
      break;
    default:
      // Lanes that went round and exited no longer hold the others up, so this may work by luck.
      if (fault.kind == FaultKind::kMaskSkipped) finding.severity = report::Severity::kWarning;
      finding.message = fmt::format("the mask {:#010x} names {}, which never made the call", fault.mask,
                                    describe_lanes(fault.missing));
  }
  return finding;
}

class BarrierCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<FaultLog>(FaultKind::kBarrierSkipped, FaultKind::kHang,
                                      [this](const engine::Launch& launch, auto faults) { report(launch, faults); });
  }

 private:
  // Once threads are out of step, every later barrier is too. So each kind of finding is made once, for its worst case.
  void report(const engine::Launch& launch, std::span<const RepeatedFault> faults) {
    std::vector<report::Finding> findings;
    for (const RepeatedFault& fault : faults) {
      if (fault.first.kind == FaultKind::kReturnBeforeBarrier && !fault.first.site->has_user_line &&
          fault.first.site->in_library()) {
        continue;
      }
      if (fault.first.kind == FaultKind::kHang && context_.explained_hangs.contains(launch.kernel().name)) continue;
      report::Finding finding = describe_fault(launch, fault);
      const auto known = std::ranges::find(findings, finding.kind, &report::Finding::kind);
      if (known == findings.end()) {
        findings.push_back(std::move(finding));
      } else if (finding.severity < known->severity) {
        *known = std::move(finding);
      } else if (finding.kind == Kind::kWarpMask && !finding.locations.empty()) {
        add_location(*known, finding.locations[0], "also here");
      }
    }
    for (report::Finding& finding : findings) {
      const bool grave = finding.severity == report::Severity::kError;
      if (grave || finding.kind == Kind::kWarpMask)
        context_.excuses.add({Excuse::Cause::kBrokenBarrier, 0, launch.kernel().name});
      context_.report(std::move(finding));
    }
  }
};

}  // namespace

std::unique_ptr<Check> check_barriers(Context& context) { return std::make_unique<BarrierCheck>(context); }

}  // namespace warpwise::checks
