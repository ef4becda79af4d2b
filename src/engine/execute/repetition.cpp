// Finds loops that no analysis of the code shows to be endless, such as a search that stops narrowing: a block that
// changes no memory and comes back to a state that it was in will do so for ever. The cycle is found as in Brent's
// method, by comparing with the state at the last power of two.
#include <bit>

#include "engine/execute/block.hpp"
#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

// By then the scheduler has let every lane that waits to rejoin go on alone.
constexpr uint64_t kQuietSlices = 512;

void append(std::vector<uint8_t>& state, const void* bytes, size_t count) {
  state.insert(state.end(), static_cast<const uint8_t*>(bytes), static_cast<const uint8_t*>(bytes) + count);
}

}  // namespace

Block::State Block::watch_for_repetition(State state, uint64_t effects_before) {
  Repetition& seen = repetition_;
  if (effects != effects_before && code.may_wait) ++grid->changes;
  if (state == State::kFinished) return state;
  // A block that polls may yet be released by what another has just written.
  const uint64_t changes = grid->changes;
  const bool disturbed = std::exchange(seen.changes_seen, changes) != changes && seen.polled;
  if (effects != effects_before || disturbed || seen.quiet_slices == 0) {
    seen.quiet_slices = 0;
    seen.polled = seen.found = false;
  }
  seen.polled |= polled_;
  if ((state != State::kWorking && state != State::kPolling) || code.recursive) return state;
  if (++seen.quiet_slices >= kQuietSlices && !seen.found) {
    seen.state.clear();
    append(seen.state, registers_.data(), register_bytes_);
    for (const Warp& warp : warps) {
      append(seen.state, &warp.clock_reads, sizeof warp.clock_reads);
      append(seen.state, warp.stacks->bytes(), warp.stacks->size());
      for (const Group& group : std::span(warp.groups.data(), warp.group_count)) {
        append(seen.state, &group, offsetof(Group, state));
      }
    }
    seen.found = seen.quiet_slices > kQuietSlices && seen.state == seen.earlier_state;
    if (std::has_single_bit(seen.quiet_slices)) seen.state.swap(seen.earlier_state);
  }
  return !seen.found ? state : seen.polled ? State::kWaiting : State::kDeadlocked;
}

}  // namespace warpwise::engine
