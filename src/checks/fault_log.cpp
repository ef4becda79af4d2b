#include "checks/fault_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace warpwise::checks {
namespace {

constexpr size_t kMostFaults = 256;  // Distinct ones, in a launch. Any more count as repeats of others at their line.

auto position(const engine::Fault& fault) {
  return std::tuple(fault.block, fault.warp, engine::first_lane(fault.lanes));
}

}  // namespace

void FaultLog::on_fault(const engine::Launch&, const engine::Fault& fault) {
  if (fault.kind < first_ || fault.kind > last_) return;
  // Each thread may have a block of the heap to itself.
  const bool on_heap = fault.target.allocation != nullptr && fault.target.allocation->kind == engine::MemoryKind::kHeap;
  const bool any_target = on_heap || faults_.size() >= kMostFaults;
  const auto known = std::ranges::find_if(faults_, [&](const RepeatedFault& repeated) {
    const engine::Fault& first = repeated.first;
    return first.kind == fault.kind && first.site == fault.site &&
           (any_target ||
            (first.target == fault.target && first.origin == fault.origin && (first.offset < 0) == (fault.offset < 0)));
  });
  RepeatedFault& repeated = known != faults_.end() ? *known : faults_.emplace_back(RepeatedFault{fault});
  repeated.count += std::max(engine::lane_count(fault.lanes), std::max(fault.absent_threads, 1U));
  if (position(fault) < position(repeated.first)) repeated.first = fault;
}

void FaultLog::finish(const engine::Launch& launch) {
  if (faults_.empty()) return;
  std::ranges::sort(faults_, {}, [](const RepeatedFault& fault) {
    return std::tuple(fault.first.site != nullptr ? fault.first.site->index : ~0U, fault.first.kind,
                      position(fault.first));
  });
  reporter_(launch, faults_);
}

report::Finding finding_for(const engine::Launch& launch, const RepeatedFault& fault, report::Kind kind,
                            std::string message) {
  report::Finding finding{
      .kind = kind, .message = std::move(message), .kernel = launch.kernel().name, .count = fault.count};
  const std::vector<report::Location> lines = engine::locate(launch, *fault.first.site);
  for (size_t at = 0; at < lines.size(); ++at) {
    if (at == 0) {
      finding.locations.push_back(lines[at]);
    } else {
      finding.notes.push_back({"called from", lines[at]});
    }
  }
  finding.threads = engine::describe_thread(launch, fault.first.block, fault.thread());
  if (fault.count > 1) finding.threads += ", and " + counted(fault.count - 1, "other");
  return finding;
}

void add_location(report::Finding& finding, std::optional<report::Location> location, std::string label) {
  if (!location) return;
  const auto same = [&](const report::Location& known) {
    return known.line == location->line && known.file == location->file;
  };
  if (std::ranges::any_of(finding.locations, same)) return;
  location->label = std::move(label);
  finding.locations.push_back(std::move(*location));
}

void note_site(report::Finding& finding, std::string text, const report::HostSite& site) {
  if (!site) return;
  if (auto location = site()) finding.notes.push_back({std::move(text), std::move(location)});
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace warpwise::checks
