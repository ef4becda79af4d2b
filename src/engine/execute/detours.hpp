// A branch on unset bits does no harm if both its sides only compute, and what they compute is thrown away. The maths
// library branches like that, also for a thread that has no data. So such a branch is treated as a select: it is no
// fault, and whatever either side assigns is unset once they have met again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/code/code.hpp"
#include "engine/code/kernel.hpp"
#include "engine/memory/storage.hpp"

namespace warpwise::engine {

// The steps between a branch and the step where its sides meet, none of which another thread could notice.
struct Region {
  uint32_t branch = 0, join = 0;
  std::vector<Reg> results;  // Assigned inside and read outside.
};

// Null if a side of the branch that ends this step does more than compute.
std::optional<Region> find_region(const Kernel& kernel, uint32_t branch);

// Lanes that unset bits have led into a region.
struct Detour {
  const Region* region = nullptr;
  uint32_t depth = 0;
  LaneMask lanes = 0;
  OriginId origin = 0;
  uint32_t unset_branches = 0;  // Since it began.
};

// Before the branch at the end of a step, for a warp that holds unset bits: begins a detour, or reports a fault.
void examine_branch(Warp& warp, uint32_t step, LaneMask lanes);
// Before a step: spoils the results of the regions that these lanes have left.
void end_detours(Warp& warp, uint32_t step, LaneMask lanes);
LaneMask lanes_on_detour(const Warp& warp);

}  // namespace warpwise::engine
