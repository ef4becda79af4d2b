// Two mistakes among accesses that are all atomic or volatile, and so never race with one another: a warp spins on a
// shared flag that may not have been given its first value yet, or two warps of a block release a lock that the block
// took once. Either does harm only in some schedules.
#pragma once

#include <optional>
#include <unordered_map>

#include "checks/race/ordering.hpp"
#include "engine/code/kernel.hpp"

namespace warpwise::checks {

class Handshakes {
 public:
  explicit Handshakes(const engine::Kernel& kernel) : kernel_(kernel), spins_(engine::waits_anywhere(kernel)) {}

  void begin_block() {
    on_block_barrier();
    if (!locks_.empty()) locks_.clear();
  }
  void on_block_barrier() {
    if (!first_values_.empty()) first_values_.clear();
  }

  // For an access that is not weak. Calls `report(lane, earlier)` for each lane that clashes with an earlier access.
  template <class Report>
  void check(const engine::Access& access, const Record& own, const Ordering& ordering, Report report) {
    if (!spins_) return;
    const bool waits = engine::waits_at(kernel_, *access.site), stores = access.kind == engine::AccessKind::kStore;
    const bool shared = access.space == engine::Space::kShared;
    const bool releases = !waits && !locks_.empty() && (stores || access.site->facts.has(engine::Modifier::kExchange));
    if (!waits && !releases && !(stores && shared)) return;
    for (unsigned lane : engine::EachLane(access.lanes)) {
      const uint64_t address = access.address + access.offsets[lane], offset = access.base + access.offsets[lane];
      if (stores && shared && access.storage->find_unset(offset, offset + 1) == offset)
        first_values_[address] = {own, lane};
      if (const auto first = first_values_.find(address); waits && !stores && first != first_values_.end()) {
        if (!ordering.precedes(first->second.record, first->second.lane, own.warp, lane)) report(lane, first->second);
      }
      if (waits && own.compares) locks_[address].reset();
      if (const auto lock = locks_.find(address); releases && lock != locks_.end()) {
        if (lock->second && lock->second->record.warp != own.warp) report(lane, *lock->second);
        lock->second = {own, lane};
      }
    }
  }

 private:
  const engine::Kernel& kernel_;
  const bool spins_;
  std::unordered_map<uint64_t, LaneAccess> first_values_;  // By address, since the last barrier.
  std::unordered_map<uint64_t, std::optional<LaneAccess>>
      locks_;  // With the release since the block last tried for it.
};

}  // namespace warpwise::checks
