#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/occupancy.hpp"
#include "engine/execute/launch.hpp"
#include "perf/code/machine_code.hpp"
#include "perf/observations.hpp"

namespace warpwise::perf {

// A kernel on a device.
struct Target {
  const device::Profile& profile;
  const engine::Kernel& kernel;
  const MachineCode& code;
};

// The time model's input. Advice predicts a gain by changing a copy.
struct Workload {
  uint64_t blocks = 0;
  device::BlockUse block;
  std::vector<double> executions;  // By warps, of each PTX block.
  std::vector<Traffic> traffic;    // As the machine code makes it, in the order of the sites.
  Balance balance;
  std::vector<const engine::Site*> products;  // Each wgmma.
  double contenders = 0;                      // Threads that enter loops around a compare-and-swap.

  uint32_t warps_per_block() const { return device::divide_up(block.threads, device::kWarpSize); }
  double warps() const { return static_cast<double>(blocks) * warps_per_block(); }

  // The origin that decides how often a stretch runs.
  const Stretch::Origin& origin_of(const Stretch& stretch) const;
  double executions_of(const Stretch& stretch) const {
    const Stretch::Origin& origin = origin_of(stretch);
    return executions[origin.block] / origin.copies;
  }
};

Workload make_workload(const Target& target, uint64_t blocks, device::BlockUse block,
                       std::span<const engine::Launch::Tally> tallies, const Observations& observations);

// As if each request were made this many times.
void scale(Traffic& traffic, double factor);

// The fewest wavefronts in which a whole warp loads or stores values of this width in shared memory.
uint32_t least_wavefronts(uint32_t width, bool lanes_pair_up);

// How a workload's blocks lie on the device.
struct Placement {
  device::Occupancy occupancy;
  double multiprocessors = 0;            // That get a block.
  double blocks_per_multiprocessor = 0;  // At once.
  double waves = 0;                      // How many blocks follow each other in one place.
  double busiest_share = 0;              // Of all the work, on the multiprocessor that gets most.
};
Placement place(const device::Profile& profile, const Workload& workload);

}  // namespace warpwise::perf
