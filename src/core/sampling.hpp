// --sample: how much of each launch runs, and which findings can still be trusted.
//
// What the other blocks could have written counts as set but holds no true values. Such an allocation is *in doubt*,
// and so is whatever a launch or a copy makes from it. The doubt is kept for whole allocations and not in the shadows,
// because unset values take the engine's slow path, and would steer later kernels away from their usual work.
//
// An alarm in a launch that read doubtful memory stands if its lines do the same whatever the data. Once the host has
// seen doubtful memory, any argument may follow from it, and so may any alarm. Those become notes that say so.
#pragma once

#include <set>

#include "checks/host/transfer.hpp"
#include "core/block_sample.hpp"
#include "core/commands.hpp"
#include "report/launch.hpp"

namespace warpwise::core {

class Process;

class Sampling {
 public:
  explicit Sampling(Process& process) : process_(process) {}

  // What to report for a launch that is not to run at all, because enough like it have.
  std::optional<report::LaunchRecord> estimate(const KernelLaunch& launch) const;
  bool skips_library_call(double operations) const;
  std::unique_ptr<BlockSample> plan(const KernelLaunch& launch) const;
  // `sample` is null for a launch that did not run.
  void after_launch(const engine::Launch& launch, const BlockSample* sample, const report::LaunchRecord& record);
  void after_replay(const checks::host::Footprint& footprint);
  // After the operands that are written have been made from the others, or with `skipped` have not been.
  void after_transfer(std::span<const checks::host::Operand> operands, bool skipped = false);

  bool reads_doubtful(const BlockSample& sample) const;
  // Lowers a finding that could follow from doubtful memory, or returns false if it is not worth a note. `in_doubt` is
  // the kernel that is being run, if it read such memory.
  bool review(report::Finding& finding, const engine::Kernel* in_doubt) const;

 private:
  using Shape = std::array<uint32_t, 6>;
  struct Effort {
    uint64_t launches = 0, work = 0;
    report::LaunchRecord latest;
  };
  struct KernelEffort : Effort {
    std::map<Shape, Effort> shapes;
  };

  void doubt(const engine::Allocation& allocation);
  void fill_in(const engine::Launch& launch, const BlockSample* sample);

  Process& process_;
  std::map<const engine::Kernel*, KernelEffort> efforts_;
  std::set<uint64_t> doubtful_;  // By serial.
  std::atomic<bool> anything_doubtful_ = false, host_has_seen_ = false;
};

}  // namespace warpwise::core
