// The counters from which a block's threads have drawn tickets.
//
// Whoever draws the last ticket may reset the counter with a plain store, as the programming guide's last-block
// reduction does: the ticket's value proves that the other atomics are over, though no fence covers them. A reset by
// any other thread still races with the atomics that come after it.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/execute/events.hpp"

namespace warpwise::checks {

class Tickets {
 public:
  void clear() { draws_.clear(); }
  // After an atomic that counts. Only the latest of each warp at each instruction is kept.
  void add(const engine::Access& access);
  bool drawn_at(const engine::Storage& storage, uint64_t offset) const;

 private:
  struct Draw {
    const engine::Site* site;
    uint32_t warp;
    const engine::Storage* storage;
    uint64_t base;
    uint32_t offsets[engine::kLanes];
  };
  std::vector<Draw> draws_;
};

}  // namespace warpwise::checks
