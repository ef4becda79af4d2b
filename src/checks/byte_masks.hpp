// The bytes of an access as masks, for the checks that keep a bit for each byte.
#pragma once

#include <algorithm>

#include "engine/execute/events.hpp"

namespace warpwise::checks {

// The mask of `count` bytes, from 1 to 64, as far as they lie in the aligned run of 64 in which they begin.
inline uint64_t byte_mask(uint64_t offset, uint64_t count) { return UINT64_MAX >> (64 - count) << offset % 64; }

// Calls `visit(run, mask)` for the aligned runs of 64 bytes that the lanes touch. A run may come more than once.
template <class Visit>
void each_byte_mask(const engine::Access& access, Visit visit) {
  if (access.pattern != engine::Access::Pattern::kScattered) {
    for (uint64_t at = access.base, end = at + access.span; at < end; at = (at | 63) + 1)
      visit(at / 64, byte_mask(at, std::min(end - at, 64 - at % 64)));
    return;
  }
  uint64_t run = (access.base + access.offsets[engine::first_lane(access.lanes)]) / 64, mask = 0;
  for (const unsigned lane : engine::EachLane(access.lanes)) {
    const uint64_t at = access.base + access.offsets[lane];
    if (at / 64 != run) {
      visit(run, mask);
      run = at / 64;
      mask = 0;
    }
    mask |= byte_mask(at, access.width);
    // An aligned address has an odd offset if the program registered memory of its own from an odd one.
    if (const uint64_t end = at % 64 + access.width; end > 64) visit(run + 1, byte_mask(0, end - 64));
  }
  visit(run, mask);
}

}  // namespace warpwise::checks
