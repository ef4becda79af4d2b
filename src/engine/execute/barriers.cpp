#include "engine/execute/barriers.hpp"

#include <algorithm>

#include "engine/execute/cluster.hpp"
#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

// The compiler may copy a barrier, but only the programmer writes two.
bool same_in_source(const Site& a, const Site& b) {
  const auto same_line = [](const report::Location& x, const report::Location& y) {
    return x.line == y.line && x.file == y.file;
  };
  return std::ranges::equal(a.user_lines(), b.user_lines(), same_line);
}

}  // namespace

uint64_t Barriers::key_of(unsigned number) const { return uint64_t{block_.rank} << 32 | number; }

void Barriers::begin_block() {
  for (unsigned number : EachLane(std::exchange(busy_, 0))) barriers_[number] = {};
  some_exited_ = reported_absentees_ = false;
}

void Barriers::arrive(Warp& warp, Group group) {
  const Step& step = warp.code->steps[group.step];
  const Op& op = *step.end;
  const uint32_t mode = op.node->mode;
  const uint32_t* operands = op.at + op.node->outputs.size();
  if (mode == kBarrierOfCluster) return block_.cluster->wait(warp, group);
  const bool named = mode != kBarrierOfWarpgroup;
  const unsigned lane = first_lane(group.lanes);
  const unsigned number =
      named ? warp.cells<uint32_t>(operands[0])[lane] % kNamed : kNamed + warp.index / kWarpgroupWarps;
  Barrier& barrier = barriers_[number];
  barrier.expected_threads = named ? warp.cells<uint32_t>(operands[1])[lane] : kWarpgroupWarps * kLanes;
  if (barrier.site == nullptr) barrier.site = op.site;
  if (barrier.site != op.site && (mode & kBarrierAligned) != 0 && barrier.expected_threads == 0 &&
      !same_in_source(*barrier.site, *op.site)) {
    block_.report({.kind = FaultKind::kBarrierMismatch, .site = op.site, .lanes = group.lanes, .other = barrier.site},
                  warp);
  }
  if (!op.node->outputs.empty()) {
    barrier.votes += lane_count(warp.predicate(operands[2]) & group.lanes);
    barrier.voters += lane_count(group.lanes);
  }
  if (barrier.expected_threads != 0)
    block_.notify_sync(&BlockObserver::on_arrive, key_of(number), warp.index, group.lanes);

  busy_ |= 1U << number;
  barrier.arrived[warp.index] |= group.lanes;
  warp.store_lanes &= ~group.lanes;
  if ((mode & kBarrierArriveOnly) != 0) {
    group.step = step.next;
  } else {
    group.state = Group::State::kAtBarrier;
    group.barrier = number;
  }
  warp.add(group);
  if ((warp.live & ~barrier.arrived[warp.index]) == 0) {
    barrier.whole_warps |= lane_bit(warp.index);
    release_if_complete(number);
  }
}

void Barriers::recount(const Warp& warp) {
  for (unsigned number : EachLane(busy_)) {
    const LaneMask arrived = barriers_[number].arrived[warp.index];
    if (arrived != 0 && (warp.live & ~arrived) == 0) barriers_[number].whole_warps |= lane_bit(warp.index);
    if (block_.live_warps != 0) release_if_complete(number);
  }
}

void Barriers::release_if_complete(unsigned number) {
  Barrier& barrier = barriers_[number];
  const bool everyone = (block_.live_warps & ~barrier.whole_warps) == 0;
  if (barrier.expected_threads == 0) {
    if (!everyone) return;
    if (some_exited_ && !reported_absentees_) check_absentees(barrier);
    block_.notify_sync(&BlockObserver::on_block_barrier);
  } else {
    const bool enough = lane_count(barrier.whole_warps) * kLanes >= barrier.expected_threads;
    if (!enough && !(everyone && block_.live_warps != lanes_below(block_.warps.size()))) return;
    block_.notify_sync(&BlockObserver::on_phase_end, key_of(number));
  }

  for (unsigned at : EachLane(barrier.whole_warps)) {
    Warp& warp = block_.warps[at];
    barrier.arrived[at] = 0;
    for (Group& group : std::span(warp.groups.data(), warp.group_count)) {
      if (group.state != Group::State::kAtBarrier || group.barrier != number) continue;
      if (barrier.voters != 0 && !warp.code->steps[group.step].end->node->outputs.empty()) {
        const Node& node = *warp.code->steps[group.step].end->node;
        const uint32_t result = (node.mode & kBarrierCount) != 0 ? barrier.votes
                                : (node.mode & kBarrierAnd) != 0 ? uint32_t{barrier.votes == barrier.voters}
                                                                 : uint32_t{barrier.votes != 0};
        for (unsigned lane : EachLane(group.lanes)) warp.put(node.outputs[0], lane, {result, {}});
      }
      if (barrier.expected_threads != 0) block_.notify_sync(&BlockObserver::on_pass, key_of(number), at, group.lanes);
      group.step = warp.code->steps[group.step].next;
      group.state = Group::State::kReady;
    }
  }
  barrier.whole_warps = barrier.votes = barrier.voters = 0;
  barrier.site = nullptr;
  if (barrier.expected_threads == 0) busy_ &= ~(1U << number);
  ++block_.effects;
  block_.whole_barriers += barrier.expected_threads == 0 ? 1 : 0;
  block_.shared.extend_prefixes();
}

void Barriers::check_absentees(const Barrier& barrier) {
  reported_absentees_ = true;
  Fault fault{.kind = FaultKind::kReturnBeforeBarrier, .site = barrier.site};
  const Warp* first = nullptr;
  for (const Warp& warp : block_.warps) {
    const LaneMask absent = warp.present & ~warp.live;
    fault.absent_threads += lane_count(absent);
    if (absent != 0 && first == nullptr) first = &warp;
    if (absent != 0 && warp.went_round(block_.kernel, barrier.site->basic_block))
      fault.kind = FaultKind::kBarrierSkipped;
  }
  if (first == nullptr) return;
  const Warp& waiter = block_.warps[first_lane(barrier.whole_warps)];
  fault.site = barrier.site->has_user_line ? barrier.site : waiter.blame_caller(barrier.site, first_lane(waiter.live));
  fault.block = block_.index;
  fault.warp = first->index;
  fault.lanes = first->present & ~first->live;
  block_.grid->report(fault);
}

}  // namespace warpwise::engine
