// The nodes that watch half and bfloat16 results. Those types have no error shadow, which would double their cost, so
// two things are looked for instead: the step at which a value stops being finite, and a sum that no longer grows.
#pragma once

#include "engine/code/code.hpp"
#include "engine/code/vector.hpp"

namespace warpwise::engine {

struct NarrowWatch {
  bool bfloat : 1 = false, pairs : 1 = false;
  bool from_floats : 1 = false;  // Its operands are floats, and not of its own type.
  bool across_lanes : 1 = false;
  uint8_t results = 1;
};

// Inputs: the instruction's results, and then those of its operands that it did not overwrite. The mode is a
// NarrowWatch.
Handler finiteness_handler(const NarrowWatch& watch, VectorPath path);

// Inputs: a running sum after and before one step, what it has lost so far, and the term or its two factors. Output:
// what it has lost now, as a float for each half of a 64-bit register.
Handler stall_handler(VectorPath path);

}  // namespace warpwise::engine
