// The functions of the hardware's special function unit, on floats.
#pragma once

#include "engine/code/code.hpp"
#include "engine/code/vector.hpp"

namespace warpwise::engine {

enum class Approximation : uint8_t { kSine, kCosine, kLogarithm, kPowerOfTwo, kTanh };

// Its operands are the result and the argument.
Handler approximation_handler(Approximation function, VectorPath path);

}  // namespace warpwise::engine
