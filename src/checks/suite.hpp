// The checks of what happens on the device, behind the few calls that the core makes. One thread at a time.
#pragma once

#include <memory>
#include <vector>

#include "checks/host/pieces.hpp"
#include "checks/host/transfer.hpp"
#include "checks/host/unset_memory.hpp"
#include "engine/execute/launch.hpp"
#include "engine/execute/machine.hpp"
#include "report/finding.hpp"

namespace warpwise::checks {

class Check;
class Context;

// The bytes that a copy takes from an allocation: `rows` runs of `row_bytes`, each `pitch` after the one before.
struct Download {
  engine::Allocation* allocation = nullptr;
  uint64_t offset = 0, row_bytes = 0, rows = 1, pitch = 0;
  report::HostSite site;
};

class Suite {
 public:
  // Switches on the shadows that these kinds need.
  static void configure(const report::KindSet& kinds, engine::MachineOptions& options);

  Suite(const report::KindSet& kinds, engine::Machine& machine, report::Sink& sink);
  ~Suite();

  // The observers for one launch.
  std::vector<std::unique_ptr<engine::Observer>> observe(const engine::Kernel& kernel);
  // A copy or a memset is requested, or is about to run.
  host::Verdict on_transfer(const host::Transfer& transfer);
  // When the host has waited for the launches that wrote to managed or pinned memory, and may now read it.
  void on_hand_over(engine::Allocation& allocation, const report::HostSite& site);
  // A launch was refused, so what it would have written is missing for a reason that is already reported.
  void excuse(const engine::Allocation& allocation);
  bool is_excused(uint64_t allocation_serial) const;
  // A library call has read unset bytes of the allocation with this serial. Adds the launch that left them, and
  // excuses the allocation.
  void explain_unset(uint64_t serial, report::Finding& finding);
  // Before the allocation is released.
  void on_free(const engine::Allocation& allocation);

  host::UnsetMemory unset_memory;
  host::Pieces pieces;

 private:
  void on_download(const host::Operand& source, const report::HostSite& site);

  report::Sink& sink_;
  std::unique_ptr<Context> context_;
  std::vector<std::unique_ptr<Check>> checks_;
};

}  // namespace warpwise::checks
