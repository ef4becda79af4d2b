#include "engine/execute/memory_barrier.hpp"

#include <bit>

namespace warpwise::engine {

MemoryBarrier::MemoryBarrier(const Transfer& user, Space space, uint64_t address, bool initialises) : user_(user) {
  if (space == Space::kGeneric && window_of(address) != Space::kShared) {
    user.reject("is given an mbarrier that does not lie in shared memory");
    return;
  }
  constexpr uint32_t kBytes = sizeof(BarrierState);
  const std::optional<Cursor> found = user.find(Space::kShared, address, kBytes, kBytes, AccessKind::kAtomic);
  if (!found) return;
  place_ = *found;
  Storage& storage = *place_.bounds.storage;
  if (initialises) storage.mark_set(place_.offset, kBytes);
  if (storage.find_unset(place_.offset, place_.offset + kBytes) != place_.offset + kBytes) {
    const OriginId origin = user.unset_at(place_, kBytes).origin;
    user.warp.block->report(
        {.kind = FaultKind::kUnsetBranch, .site = user.op.site, .lanes = user.lanes, .origin = origin}, user.warp);
    return;
  }
  state_ = reinterpret_cast<BarrierState*>(place_.bytes());
  const uint64_t rank = user.warp.block->rank ^ place_.bounds.peer;
  key_ = kSharedWindow | rank << 48 | uint64_t{place_.bounds.target.variable} << 32 | place_.offset;
}

void MemoryBarrier::tell(AsyncEvent::Kind kind, uint32_t bytes) const {
  if (key_ == 0) return;
  const ByteRange range{static_cast<uint32_t>(place_.offset), sizeof(BarrierState)};
  AsyncEvent event = user_.event(kind, place_.bounds);
  event.ranges = {&range, 1};
  event.barrier = key_;
  event.state = *state_;
  event.bytes = bytes;
  announce(*user_.warp.block, event);
}

void MemoryBarrier::changed(bool releases) {
  Block& block = *user_.warp.block;
  ++block.effects;
  const auto arrival = is_relaxed() ? &BlockObserver::on_relaxed_arrive : &BlockObserver::on_arrive;
  if (releases) block.notify_sync(arrival, key_, user_.warp.index, user_.lanes);
  if (state_->pending != 0 || state_->bytes_due != 0) return;
  *state_ = {state_->phase ^ 1U, state_->expected, state_->expected, 0};
  block.notify_sync(&BlockObserver::on_phase_end, key_);
}

void MemoryBarrier::initialise(uint32_t count) {
  *state_ = {0, count, count, 0};
  ++user_.warp.block->effects;
  tell(AsyncEvent::Kind::kInitialise);
}

uint64_t MemoryBarrier::arrive(uint32_t count, uint32_t expected_bytes, bool drops) {
  const auto token = std::bit_cast<uint64_t>(*state_);
  if (drops) state_->expected -= count;
  state_->bytes_due += expected_bytes;
  // The lanes of one instruction may be more than one phase takes.
  do {
    const uint32_t now = state_->pending != 0 ? std::min<uint32_t>(count, state_->pending) : count;
    state_->pending -= now;
    count -= now;
    tell(expected_bytes != 0 ? AsyncEvent::Kind::kExpect : AsyncEvent::Kind::kArrive, expected_bytes);
    changed(true);
    expected_bytes = 0;
  } while (count != 0);
  return token;
}

void MemoryBarrier::expect(uint32_t bytes) {
  state_->bytes_due += bytes;
  tell(AsyncEvent::Kind::kExpect, bytes);
  changed(false);
}

void MemoryBarrier::deliver(uint32_t bytes) {
  state_->bytes_due -= bytes;
  tell(AsyncEvent::Kind::kDeliver, bytes);
  changed(true);
}

bool MemoryBarrier::has_passed(uint64_t phase) {
  if (key_ == 0) return true;
  const bool passed = state_->phase != (phase & 1);
  tell(passed ? AsyncEvent::Kind::kPassed : AsyncEvent::Kind::kBlocked);
  const auto passage = is_relaxed() ? &BlockObserver::on_relaxed_pass : &BlockObserver::on_pass;
  if (passed) user_.warp.block->notify_sync(passage, key_, user_.warp.index, user_.lanes);
  return passed;
}

}  // namespace warpwise::engine
