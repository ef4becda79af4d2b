// The code that a GPU runs for a kernel, tied to the PTX blocks whose executions the engine counts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/profile.hpp"
#include "engine/code/kernel.hpp"
#include "perf/cubin.hpp"

namespace warpwise::perf {

// What some machine instructions cost one warp.
struct Work {
  double instructions = 0;
  device::PerUnit passes;  // Through each kind of unit. Those of memory depend on the addresses and are not here.
  double cycles = 0;       // If the warp were alone, waits for global memory aside.

  void add(const Work& other, double times = 1) {
    instructions += times * other.instructions;
    for (const auto unit : device::kUnits) passes.*unit += times * other.passes.*unit;
    cycles += times * other.cycles;
  }
  Work times(double factor) const {
    Work scaled;
    scaled.add(*this, factor);
    return scaled;
  }
};

// Straight-line machine code.
struct Stretch {
  // A PTX block that it holds so many copies of. It runs as often as the origin that needs it most.
  struct Origin {
    uint32_t block = 0;
    double copies = 1;
  };
  struct Part {
    uint32_t site = 0;
    Work work;
  };

  std::vector<Origin> origins;
  Work work;
  std::vector<Part> parts;
};

// A place where a warp waits for loads from global or local memory that went out together.
struct Wait {
  uint32_t from = 0, to = 0;  // The stretches of the first load and of the first use.
  std::vector<uint32_t> sites;
  double times = 1;
  double hidden_cycles = 0;  // Spent on other instructions meanwhile.
};

// Registers that go to local memory, or come back, beside an instruction.
struct Spill {
  uint32_t site = 0, stretch = 0;
  bool is_load = false;
  uint32_t words = 0;
};

struct MachineSite {
  bool result_used = false;
  bool uniform_address = false;  // Provably the same in all lanes, so an integer atomic is done once for the warp.
  bool address_from_data = false;
  bool computes_on_data = false;  // It is no access, and its result follows from a load or ends up in a store.
  // A compare-and-swap in a loop, at which threads take turns.
  enum class Retry : uint8_t { kNone, kUpdate, kLock } retry = Retry::kNone;

  // ptxas merges, narrows and drops accesses to shared and local memory.
  double accesses = 1;  // For each of the PTX.
  uint32_t width = 0;   // 0 if it stays.
};

struct MachineCode {
  std::vector<MachineSite> sites;  // As Kernel::sites.
  std::vector<Stretch> stretches;
  std::vector<Wait> waits;
  std::vector<Spill> spills;
  uint32_t local_bytes = 0;  // Of a thread.
  bool is_compiled = false;  // Read from a cubin.
};

// From the PTX alone.
MachineCode estimate_machine_code(const engine::Kernel& kernel, const device::Profile& profile);

// From what ptxas made. Where the cubin does not say which PTX line each instruction comes from, the estimate stands
// in.
MachineCode read_machine_code(const engine::Kernel& kernel, const CompiledKernel& compiled,
                              const device::Profile& profile);

inline std::span<const engine::Site> sites_of(const engine::Kernel& kernel, uint32_t basic_block) {
  const engine::BasicBlock& block = kernel.basic_blocks[basic_block];
  return std::span(kernel.sites).subspan(block.first_site, block.site_count);
}

// For each basic block, the first block of the innermost loop around it, or kNoLoop.
inline constexpr uint32_t kNoLoop = ~0U;
std::vector<uint32_t> innermost_loops(const engine::Kernel& kernel);

}  // namespace warpwise::perf
