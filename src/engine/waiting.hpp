// Where a kernel spins.
#pragma once

#include "engine/kernel.hpp"

namespace warpwise::engine {

// Whether the instruction is at the head of a loop that only another thread can end.
bool waits_at(const Kernel& kernel, const Site& site);
bool waits_anywhere(const Kernel& kernel);

}  // namespace warpwise::engine
