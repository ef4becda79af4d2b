// The machine instructions that ptxas makes of one PTX instruction, as seen in its output for sm_90.
#pragma once

#include "device/speed.hpp"
#include "engine/code/kernel.hpp"

namespace warpwise::perf {

struct InstructionCost {
  double instructions = 0;  // Fractions stand for forms that are only sometimes folded away.
  device::PerUnit passes;   // Through each kind of unit. Those of memory depend on the addresses and are not here.
  device::PerUnit chain;    // The passes that lie between its inputs and its result.
};

// `fixed_operand` says that the last operand is the same for the whole launch, so that work on it leaves any loop.
InstructionCost cost_of(const engine::Site& site, bool fixed_operand);

// Each warp of a wgmma does 16 x n x 16 products of halves, or as many bytes of another type. These passes are not in
// its cost, since the warp does not wait for them.
inline double warpgroup_passes(const engine::Facts& facts) { return 2.0 * facts.matrix.n / 8; }

// Shared memory has no atomic for floats, so that becomes a loop around a compare-and-swap.
bool retries_on_conflict(const engine::Facts& facts);

}  // namespace warpwise::perf
