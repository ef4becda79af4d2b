// Where the value of a load can go, judged from the code alone.
#pragma once

#include <cstdint>
#include <set>

#include "engine/code/kernel.hpp"

namespace warpwise::checks {

struct Sinks {
  bool anything = false;          // It can reach more than the stores below.
  unsigned lane_bits = 0;         // The bits of a lane's number that may change while it is passed among lanes.
  uint32_t first_exchange = ~0U;  // The first site after the load that passes it among lanes.
  std::set<uint32_t> stores;      // Their sites, atomics included.
};

// A branch whose sides only compute, as inside tanhf, passes the value on to what they assign.
Sinks find_sinks(const engine::Kernel& kernel, const engine::Site& load);

}  // namespace warpwise::checks
