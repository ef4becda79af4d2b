// Integer results that are almost surely not meant: a quotient by zero, and an index that has wrapped round. They keep
// their values, and travel with the shadow of unset bits, so that only those which are used become faults.
#pragma once

#include <span>

#include "engine/code/code.hpp"
#include "engine/memory/memory.hpp"

namespace warpwise::engine {

// Gives the op, if it is an integer division, a handler that marks what it divides by zero.
void watch_division(Op& op, const Code& code);

// Gives the 32-bit arithmetic on the way to the kernel's global addresses handlers that mark what wraps, if one of the
// buffers is large enough for that to matter. With smaller ones, the exact index would be out of bounds.
void watch_indices(const Kernel& kernel, std::span<Allocation* const> buffers);

}  // namespace warpwise::engine
