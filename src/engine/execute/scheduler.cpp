// Runs a block's warps in turn, and within a warp its groups of lanes.
//
// Steps are in topological order with each loop in one piece, and the group that is furthest behind always runs. So
// lanes that parted meet again at the first step that they have in common, with no stack of masks. A group that spins
// is deferred, and the others then go on without it: that is how a lock's holder gets to release it.
#include <algorithm>
#include <limits>

#include "engine/execute/block.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"

namespace warpwise::engine {
namespace {

constexpr uint32_t kNoLimit = std::numeric_limits<uint32_t>::max();
constexpr uint32_t kSliceBackEdges = 4096;
// Trips without any effect before a group is deferred. A loop that polls may equally be probing a hash table.
constexpr uint32_t kWaitingTrips = 2, kPollingTrips = 64;
// Whatever a group does, the other lanes of its warp get a turn after so many full slices.
constexpr uint32_t kLongSlices = 256, kLongPollingSlices = 4;
constexpr uint32_t kRoundsPerSlice = 256;

bool behind(const Group& a, const Group& b) { return a.depth != b.depth ? a.depth > b.depth : a.step < b.step; }

// Removes the ready lanes that are furthest behind. `limit` is the step at which they catch up with the next.
inline bool take_next(Warp& warp, Group& next, uint32_t& limit) {
  limit = kNoLimit;
  if (warp.group_count == 1) {
    next = warp.groups[0];
    warp.group_count = next.state == Group::State::kReady ? 0 : 1;
    return warp.group_count == 0;
  }
  next.lanes = 0;
  for (const Group& group : std::span(warp.groups.data(), warp.group_count)) {
    if (group.state == Group::State::kReady && (next.lanes == 0 || behind(group, next))) next = group;
  }
  if (next.lanes == 0) return false;
  for (uint32_t at = warp.group_count; at-- > 0;) {
    Group& group = warp.groups[at];
    if (group.state != Group::State::kReady || group.depth != next.depth) continue;
    if (group.step == next.step) {
      next.lanes |= group.lanes;
      group = warp.groups[--warp.group_count];
    } else {
      limit = std::min(limit, group.step);
    }
  }
  return true;
}

[[gnu::always_inline]] inline void run_ops(const Step& step, Warp& warp, LaneMask lanes) {
  const Op *op = step.begin, *const end = step.end;
  if (!warp.detours.empty()) [[unlikely]]
    end_detours(warp, &step - warp.code->steps.data(), lanes);
  for (; warp.traced != 0 && op != end; ++op) run_carefully(*op, warp, lanes);
  for (; op != end; ++op) {
    if (warp.unset.may_concern(*op->node)) [[unlikely]] {
      run_with_shadows(*op, warp, lanes);
    } else {
      op->run(*op, warp, lanes);
    }
  }
}

// Readies the deferred groups, and says whether any group can run.
bool wake(Warp& warp) {
  bool ready = false;
  for (Group& group : std::span(warp.groups.data(), warp.group_count)) {
    if (group.state == Group::State::kDeferred) group.state = Group::State::kReady;
    ready |= group.state == Group::State::kReady;
  }
  return ready;
}

}  // namespace

Block::State Block::run() {
  const uint64_t changes_before = effects - whole_barriers, grid_changes = grid->changes;
  const State state = run_slice();
  const bool changed = effects - whole_barriers != changes_before;
  if (changed && code.may_wait) ++grid->changes;
  listened = state != State::kFinished && has_listened();
  return state == State::kFinished ? state : judge_slice(state, changed, grid_changes);
}

Block::State Block::run_slice() {
  polled_ = false;
  for (uint32_t round = 0; round < kRoundsPerSlice; ++round) {
    const uint64_t effects_before = effects;
    bool ran = false, used_budget = false;
    only_waited_ = true;
    for (unsigned at : EachLane(live_warps)) {
      if (!wake(warps[at])) continue;
      ran = true;
      run_warp(warps[at]);
      if (ended) return State::kWorking;
      used_budget |= budget_ == 0;
    }
    if (live_warps == 0) {
      instruction_counts_.resize(warps.size());
      std::ranges::transform(warps, instruction_counts_.begin(), &Warp::instructions);
      for (const auto& observer : observers_) observer->end_block(instruction_counts_);
      return State::kFinished;
    }
    if (!ran) {
      if (std::ranges::any_of(warps, [&](Warp& warp) { return resolve_collectives(warp, true); })) continue;
      return State::kDeadlocked;
    }
    if (used_budget) break;
    if (polled_ && effects == effects_before) return only_waited_ && round == 0 ? State::kWaiting : State::kPolling;
  }
  return polled_ ? State::kPolling : State::kWorking;
}

[[gnu::always_inline]] inline void Block::run_groups(Warp& warp) {
  budget_ = kSliceBackEdges;
  Group group;
  for (uint32_t limit = 0; budget_ > 0 && !ended && take_next(warp, group, limit);) run_group(warp, group, limit);
}

[[gnu::always_inline]] inline void Block::run_warp(Warp& warp) {
  run_groups(warp);
  if (budget_ > 0 || warp.group_count < 2) return;
  const uint32_t period = is_watched_for_repetition() ? 1 : polled_ || listened ? kLongPollingSlices : kLongSlices;
  if (++warp.long_slices % period == 0) give_each_group_a_turn(warp);
}

// The group that is furthest behind has used up a slice, so it is deferred; and so is each further one that does.
[[gnu::noinline]] void Block::give_each_group_a_turn(Warp& warp) {
  Group group;
  for (uint32_t limit = 0; budget_ == 0 && !ended && take_next(warp, group, limit);) {
    group.state = Group::State::kDeferred;
    warp.add(group);
    run_groups(warp);
  }
  budget_ = 0;
}

[[gnu::always_inline]] inline LaneMask Block::branch(Warp& warp, const Step& step, LaneMask lanes) {
  if (warp.unset.may_concern(*step.end->node)) [[unlikely]]
    examine_branch(warp, &step - code.steps.data(), lanes);
  return warp.predicate(step.end->at[0]) & lanes;
}

void Block::run_group(Warp& warp, Group group, uint32_t limit) {
  warp.depth = group.depth;
  const Step* const steps = code.steps.data();
  Launch::Tally* const all_tallies = tallies.data();
  const bool observed = !step_observers_.empty();
  for (uint32_t count = lane_count(group.lanes);;) {
    const Step& step = steps[group.step];
    const LaneMask lanes = group.lanes;
    Launch::Tally& tally = all_tallies[group.step];
    ++tally.executions;
    tally.lanes += count;
    warp.instructions += step.instructions;
    if (observed) [[unlikely]] {
      for (BlockObserver* observer : step_observers_) observer->on_step(group.step, warp.index, lanes);
    }
    run_ops(step, warp, lanes);

    uint32_t next = step.next;
    switch (step.control) {
      case Control::kBranch:
        if (const LaneMask taken = branch(warp, step, lanes); taken == lanes) {
          next = step.taken;
        } else if (taken != 0) {
          if (step.end->site->cost == Cost::kBranch) {
            for (BlockObserver* observer : divergence_observers_) {
              observer->on_divergence(*step.end->site, warp.index, taken, lanes & ~taken);
            }
          }
          const uint32_t later = std::max(step.taken, step.next);
          next = std::min(step.taken, step.next);
          group.lanes = next == step.taken ? taken : lanes & ~taken;
          count = lane_count(group.lanes);
          warp.add({later, lanes & ~group.lanes, group.depth});
          limit = std::min(limit, later);
        }
        break;
      case Control::kCollective:
        if (meets_at_once(warp, step, lanes)) break;
        group.state = Group::State::kAtCollective;
        warp.add(group);
        resolve_collectives(warp, false);
        return;
      case Control::kBarrier:
        if (!step.plain_barrier || !barriers_.arrive_plainly(warp, group, step, live_warps))
          barriers_.arrive(warp, group);
        return;
      case Control::kSwitch:
        return switch_on(warp, group);
      case Control::kCall:
        return call(warp, group);
      case Control::kReturn:
        return leave(warp, group);
      case Control::kExit:
        return exit(warp, lanes);
      case Control::kNone:
      case Control::kJump:
        break;
    }
    const bool back_edge = next <= group.step;
    group.step = next;
    if ((back_edge && !goes_round_again(warp, group)) || next >= limit) return warp.add(group);
  }
}

// At a back edge: whether the group may keep the thread.
inline bool Block::goes_round_again(Warp& warp, Group& group) {
  const LoopKind loop = code.steps[group.step].loop;
  if (loop != LoopKind::kWorks) {
    if (std::exchange(warp.effects_seen, effects) != effects) warp.idle_trips = 0;
    if (++warp.idle_trips > (loop == LoopKind::kWaits ? kWaitingTrips : kPollingTrips)) {
      if (loop == LoopKind::kPolls) warp.idle_trips = 0;
      only_waited_ &= loop == LoopKind::kWaits;
      polled_ = true;
      group.state = Group::State::kDeferred;
      return false;
    }
  }
  if (--budget_ > 0) return true;
  // A loop that both polls and stores may wait for another block, or for its own lanes, all the same.
  polled_ |= loop != LoopKind::kWorks;
  return false;
}

void Block::switch_on(Warp& warp, const Group& group) {
  const Op& op = *code.steps[group.step].end;
  const Node& node = *op.node;
  require_set(op, warp, node.inputs[0], group.lanes, FaultKind::kUnsetBranch);
  const auto target = [&](unsigned lane) {
    return node.targets[std::min<uint64_t>(warp.read(node.inputs[0], lane), node.targets.size() - 1)];
  };
  for (LaneMask left = group.lanes; left != 0;) {
    Group part{target(first_lane(left)), 0, group.depth};
    for (unsigned lane : EachLane(left)) part.lanes |= target(lane) == part.step ? lane_bit(lane) : 0;
    left &= ~part.lanes;
    if (part.step <= group.step && budget_ > 0) --budget_;
    warp.add(part);
  }
}

void Block::exit(Warp& warp, LaneMask lanes) {
  ++effects;
  warp.live &= ~lanes;
  if (warp.live == 0) live_warps &= ~lane_bit(warp.index);
  if ((warp.store_lanes & lanes) != 0) {
    warp.exit_store_lanes = warp.store_lanes & lanes;
    warp.exit_store_step = warp.store_step;
  }
  if (ended) return;
  if (warp.group_count > 0) resolve_collectives(warp, false);
  barriers_.after_exit(warp);
}

}  // namespace warpwise::engine
