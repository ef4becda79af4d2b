// Calls of CUDA's device runtime.
#pragma once

#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {

// The user's line of a call in a kernel, in the form that the host's calls have.
report::HostSite line_of(const Site* site);

// Returns false if that is none of the functions that we have.
bool call_runtime(Decoder& d, std::string_view name, const ptx::Operand* results, const ptx::Operand* arguments);

}  // namespace warpwise::engine
