#pragma once

#include <cstdint>
#include <vector>

#include "device/occupancy.hpp"
#include "perf/model/schedule.hpp"
#include "perf/observations.hpp"

namespace warpwise::perf {

// A kernel on a device.
struct Target {
  const device::Profile& profile;
  const engine::Kernel& kernel;
  const MachineCode& code;
  const Schedule& schedule;
};

// The time model's input. Advice predicts a gain by changing a copy.
struct Workload {
  uint64_t blocks = 0;
  device::BlockUse block;
  std::vector<double> executions;  // By warps, of each basic block's machine code.
  std::vector<Traffic> traffic;
  Balance balance;

  uint32_t warps_per_block() const { return device::divide_up(block.threads, device::kWarpSize); }
  double warps() const { return static_cast<double>(blocks) * warps_per_block(); }
};

// How a workload's blocks lie on the device.
struct Placement {
  device::Occupancy occupancy;
  double multiprocessors = 0;            // That get a block.
  double blocks_per_multiprocessor = 0;  // At once.
  double waves = 0;                      // How many blocks follow each other in one place.
  double busiest_share = 0;              // Of all the work, on the multiprocessor that gets most.
};

}  // namespace warpwise::perf
