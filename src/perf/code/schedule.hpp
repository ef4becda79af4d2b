// An estimate of how long one warp alone would take for straight-line PTX.
#pragma once

#include <span>
#include <vector>

#include "perf/code/instruction_cost.hpp"
#include "perf/code/machine_code.hpp"

namespace warpwise::perf {

struct Path {
  double cycles = 0;  // Waits for global memory aside.
  double waits = 0;   // Accesses to global memory that it must make one after another.
};

struct Step {
  const engine::Site& site;
  const InstructionCost& cost;
  bool result_used;

  bool waits_for_memory() const;
};

// `unrolling` is how many trips become one, if the steps are a loop.
Path longest_path(std::span<const Step> steps, double unrolling, const device::Speed& speed);

double chain_cycles(const InstructionCost& cost, const device::Speed& speed);

}  // namespace warpwise::perf
