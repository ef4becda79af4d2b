// Cuts a kernel's machine code into stretches, and works out from which PTX blocks each gets its count.
#pragma once

#include <vector>

#include "perf/code/machine_code.hpp"
#include "perf/code/sass.hpp"

namespace warpwise::perf {

struct Layout {
  struct Instruction : sass::Instruction {
    // Where its line holds no PTX instruction, this is the site of the one before, and `is_placed` is false.
    const engine::Site* site = nullptr;
    bool is_placed = false;
  };
  struct Range {
    uint32_t first = 0, end = 0;
    std::vector<Stretch::Origin> origins;  // None for code that is taken never to run.
  };

  std::vector<Instruction> instructions;
  std::vector<Range> ranges;  // They cover all instructions, in order.
};

// Has no ranges if the cubin's lines are missing, or are not those of this PTX.
Layout lay_out(const engine::Kernel& kernel, const CompiledKernel& compiled);

}  // namespace warpwise::perf
