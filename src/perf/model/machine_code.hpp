// An estimate of the code that ptxas makes of a kernel: it fuses instructions, merges neighbouring shared accesses,
// turns short branches into predicated instructions and unrolls small loops further.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/code/kernel.hpp"
#include "perf/model/instruction_cost.hpp"

namespace warpwise::perf {

struct MachineSite {
  InstructionCost cost;
  bool result_used = false;
  bool uniform_address = false;  // Provably the same in all lanes, so an integer atomic is done once for the warp.
  bool address_from_data = false;
  double wavefront_scale = 1;  // Below 1 for a shared access that becomes part of a wider one, above for a loop.
};

struct MachineBlock {
  double instructions = 0;
  device::PerUnit passes;
  // The block whose executions this one follows: itself, or for a predicated block the one that held its branch.
  uint32_t issued_with = 0;
  // The first block of the straight-line code that it becomes part of.
  uint32_t stretch = 0;
  uint32_t unrolling = 1;  // How many trips of a loop of one block become one.
};

struct MachineCode {
  std::vector<MachineSite> sites;    // As Kernel::sites.
  std::vector<MachineBlock> blocks;  // As Kernel::basic_blocks.
};

MachineCode estimate_machine_code(const engine::Kernel& kernel);

inline std::span<const engine::Site> sites_of(const engine::Kernel& kernel, uint32_t basic_block) {
  const engine::BasicBlock& block = kernel.basic_blocks[basic_block];
  return std::span(kernel.sites).subspan(block.first_site, block.site_count);
}

}  // namespace warpwise::perf
