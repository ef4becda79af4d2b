// The machine instructions that ptxas makes of one PTX instruction, as seen in its output for sm_90.
#pragma once

#include "device/speed.hpp"
#include "engine/code/kernel.hpp"

namespace warpwise::perf {

// Each warp of a wgmma does 16 x n x 16 products of halves, or as many bytes of another type. It is assumed to reach
// the data sheet's rate, and so to take this share of the time that mma was measured to take.
inline constexpr double kWarpgroupPassShare = 0.55;

struct InstructionCost {
  double instructions = 0;  // Fractions stand for forms that are only sometimes folded away.
  device::PerUnit passes;   // Through each kind of unit. Those of memory depend on the addresses and are not here.
  device::PerUnit chain;    // The passes that lie between its inputs and its result.
};

// `fixed_operand` says that the last operand is the same for the whole launch, so that work on it leaves any loop.
InstructionCost cost_of(const engine::Site& site, bool fixed_operand);

// Shared memory has no atomic for floats, so that becomes a loop around a compare-and-swap.
bool retries_on_conflict(const engine::Facts& facts);

}  // namespace warpwise::perf
