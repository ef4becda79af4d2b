// The counters from which a block's threads have drawn tickets.
//
// Whoever draws the last ticket may reset the counter with a plain store, as the programming guide's last-block
// reduction does: the ticket's value proves that the other atomics are over, though no fence covers them. The
// store must follow from that value, and it still races with any atomic that comes after it.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/execute/events.hpp"

namespace warpwise::checks {

inline bool draws_ticket(const engine::Access& access) {
  return access.site->counts && access.site->result_is_read && access.changed;
}

class Tickets {
 public:
  void clear() { draws_.clear(); }
  // After an atomic that draws one. Only the latest of each warp at each instruction is kept.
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
