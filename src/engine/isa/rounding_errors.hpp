// The handlers that compute the rounding error of a node's results. Each runs just after its node.
#pragma once

#include "engine/code/code.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::engine {

// For an arithmetic rule. Its operands: the error to compute; the result, the inputs, their errors.
Handler rounding_error_handler(ErrorRule rule, unsigned result_bits, size_t inputs, unsigned input_bits,
                               VectorPath path);
// Operands of kLoad: the errors. Of kStore: the values, their errors. Of kAtomicAdd: the old value, the addend, its
// error.
Handler memory_error_handler(ErrorRule rule, unsigned bits, size_t elements, VectorPath path);

// For the commonest rules, a handler that takes the place of one that rounds to nearest, which is then the node's
// detail. Its operands: the result and its error; the inputs, their errors. Null for the other rules.
Handler joint_handler(ErrorRule rule, unsigned bits, VectorPath path);

}  // namespace warpwise::engine
