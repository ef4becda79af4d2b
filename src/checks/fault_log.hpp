// Gathers the engine's faults during a launch, so that a check can report each mistake once.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "engine/execute/events.hpp"
#include "engine/execute/fault.hpp"
#include "engine/execute/launch.hpp"
#include "report/finding.hpp"

namespace warpwise::checks {

// The faults of one kind at one instruction. `first` is that of the lowest thread, whichever ran first.
struct RepeatedFault {
  engine::Fault first;
  uint64_t count = 0;

  uint32_t thread() const { return first.warp * engine::kLanes + engine::first_lane(first.lanes); }
};

class FaultLog : public engine::Observer {
 public:
  // Gets the faults in the order of their instructions, and only if there are any.
  using Reporter = std::function<void(const engine::Launch&, std::span<const RepeatedFault>)>;

  // Keeps the kinds from `first` to `last`.
  FaultLog(engine::FaultKind first, engine::FaultKind last, Reporter reporter)
      : first_(first), last_(last), reporter_(std::move(reporter)) {}

  void on_fault(const engine::Launch& launch, const engine::Fault& fault) override;
  void finish(const engine::Launch& launch) override;

 private:
  engine::FaultKind first_, last_;
  Reporter reporter_;
  std::vector<RepeatedFault> faults_;
};

// A finding with the fault's kernel, line, threads and count.
report::Finding finding_for(const engine::Launch& launch, const RepeatedFault& fault, report::Kind kind,
                            std::string message);
// Adds a location unless the finding has that line already.
void add_location(report::Finding& finding, std::optional<report::Location> location, std::string label = {});
void note_site(report::Finding& finding, std::string text, const report::HostSite& site);
// "1 thread", "2 threads"
std::string counted(uint64_t count, std::string_view noun);

}  // namespace warpwise::checks
