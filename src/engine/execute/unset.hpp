// Runs ops for a warp that holds unset bits, by the rules of shadow/unset_rules.hpp, and records where they came from.
#pragma once

#include "engine/execute/fault.hpp"
#include "engine/execute/warp.hpp"
#include "engine/shadow/origins.hpp"

namespace warpwise::engine {

// Runs the op, and gives its outputs the shadows that its Flow calls for.
void run_with_shadows(const Op& op, Warp& warp, LaneMask lanes);

// Reports the lanes in which the register is not wholly set, takes it as set from then on, and returns those lanes.
LaneMask require_set(const Op& op, Warp& warp, Reg reg, LaneMask lanes, FaultKind kind);

// The origin of bytes that the op found unwritten in memory.
OriginId origin_in_memory(const Op& op, const Warp& warp, LaneMask lanes, const Target& target, uint64_t offset);
// The origin of a value that arose at this site, in a register.
OriginId origin_at(const Site& site, const Warp& warp, Origin::Source source);
// The origin of something that the op computed from unset bits.
OriginId origin_computed(const Op& op, const Warp& warp, unsigned lane, OriginId from);
// Of what a compare-and-swap returns, if the value that it expected came from `from`.
OriginId origin_guessed(const Op& op, const Warp& warp, OriginId from);

}  // namespace warpwise::engine
