// The two proofs that a block will do nothing more unless someone else changes memory.
//
// The quick one comes from the code: every thread that can run is in a loop whose course follows from memory alone
// (LoopKind::kWaits), and has been round it since memory last changed.
//
// The other needs no knowledge of loops: a block that changes no memory and comes back to a state that it was in, with
// a turn for each of its lanes in between, will do so for ever. The cycle is found as in Brent's method, by comparing
// with the state at the last power of two.
#include <bit>

#include "engine/execute/block.hpp"
#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

// Slices without a change of memory before states are compared. Lanes then stop waiting to rejoin one another, so a
// block that merely computes is given longer.
constexpr uint64_t kQuietSlices = 512, kQuietPollingSlices = 8;

template <class T>
void append(std::vector<uint8_t>& state, const T* items, size_t count = 1) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(items);
  state.insert(state.end(), bytes, bytes + count * sizeof(T));
}

}  // namespace

bool Block::has_listened() {
  uint64_t listenings = 0;
  for (uint32_t step : code.listening_steps) listenings += tallies[step].executions;
  return std::exchange(repetition_.listenings, listenings) != listenings;
}

bool Block::is_watched_for_repetition() const {
  return repetition_.quiet_slices + 1 >= (repetition_.polled ? kQuietPollingSlices : kQuietSlices);
}

void Block::take_state(std::vector<uint8_t>& state) const {
  state.clear();
  append(state, registers_.data(), register_bytes_);
  for (const Warp& warp : warps) {
    append(state, &warp.clock_reads);
    append(state, warp.stacks->bytes(), warp.stacks->size());
    for (const Group& group : std::span(warp.groups.data(), warp.group_count)) {
      const uint32_t place[] = {group.step, group.lanes, group.depth, group.state >= Group::State::kAtBarrier};
      append(state, place, std::size(place));
    }
    for (unsigned lane : EachLane(code.routines.size() > 1 ? warp.live : 0)) {
      append(state, warp.calls[lane].data(), warp.calls[lane].size());
      for (const Value& value : warp.saved[lane]) append(state, &value.bits);
    }
  }
}

// `grid_changes` is the count of Grid::changes from before the slice.
Block::State Block::judge_slice(State state, bool changed, uint64_t grid_changes) {
  Repetition& seen = repetition_;
  const bool disturbed = std::exchange(seen.changes_seen, grid_changes) != grid_changes;
  const bool polled = polled_ || listened;
  // A block that polls may yet be released by what another has just written.
  if (changed || (disturbed && (seen.polled || polled)) || seen.quiet_slices == 0) {
    seen.quiet_slices = 0;
    seen.polled = seen.found = false;
    seen.earlier_state.clear();
  }
  seen.polled |= polled;
  // The first such slice may have begun in the middle of a trip, with values that were loaded earlier.
  seen.waiting_slices = state != State::kWaiting ? 0 : disturbed ? 1 : seen.waiting_slices + 1;
  if (state == State::kDeadlocked || seen.waiting_slices > 1) return state;
  if (changed) return state;

  const bool watched = is_watched_for_repetition();
  ++seen.quiet_slices;
  if (watched && !seen.found) {
    take_state(seen.state);
    seen.found = seen.state == seen.earlier_state;
    if (std::has_single_bit(seen.quiet_slices) || seen.earlier_state.empty()) seen.state.swap(seen.earlier_state);
  }
  if (seen.found) return seen.polled ? State::kWaiting : State::kDeadlocked;
  return polled ? State::kPolling : State::kWorking;
}

}  // namespace warpwise::engine
