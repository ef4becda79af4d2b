// How long one warp alone would take for each stretch of straight-line code.
#pragma once

#include <vector>

#include "device/profile.hpp"
#include "perf/model/machine_code.hpp"

namespace warpwise::perf {

struct Stretch {
  double cycles = 0;  // Waits for global memory aside.
  double waits = 0;   // Accesses to global memory that it must make one after another.
};

// Indexed by basic block, and zero for those that do not start a stretch.
using Schedule = std::vector<Stretch>;

Schedule schedule(const engine::Kernel& kernel, const MachineCode& code, const device::Profile& profile);

// Whether the warp waits for global memory before it can use this instruction's result.
bool waits_for_memory(const engine::Site& site, const MachineSite& machine);

double chain_cycles(const InstructionCost& cost, const device::Speed& speed);

}  // namespace warpwise::perf
