#include "checks/async/timeline.hpp"

#include <algorithm>

namespace warpwise::checks::async {

using engine::EachLane;

void Clock::raise(Stamp stamp) {
  if (stamp.agent >= times_.size()) times_.resize(stamp.agent + 1);
  times_[stamp.agent] = std::max(times_[stamp.agent], stamp.time);
}

void Clock::join(const Clock& other) {
  if (other.times_.size() > times_.size()) times_.resize(other.times_.size());
  for (size_t agent = 0; agent < other.times_.size(); ++agent)
    times_[agent] = std::max(times_[agent], other.times_[agent]);
}

// A wait can spare only so many groups, so those of a thread that never waits need not all be kept.
void Groups::commit(LaneMask lanes) {
  constexpr size_t kMostCommits = 1 << 12;
  const auto same_lanes = [&](const Commit& commit) { return commit.lanes == lanes; };
  if (commits_.size() >= kMostCommits) {
    if (const auto oldest = std::ranges::find_if(commits_, same_lanes); oldest != commits_.end())
      commits_.erase(oldest);
  }
  commits_.push_back({issued_, lanes});
}

uint32_t Groups::wait(const engine::Site& site, LaneMask lanes, uint32_t spared) {
  std::array<uint32_t, engine::kLanes> newer{};
  uint32_t latest = 0;
  for (auto commit = commits_.rbegin(); commit != commits_.rend(); ++commit) {
    for (const unsigned lane : EachLane(commit->lanes & lanes)) {
      if (newer[lane] < spared) {
        *commit = {commit->last_operation, commit->lanes, &site, spared, newer[lane]++};
        continue;
      }
      complete_[lane] = std::max(complete_[lane], commit->last_operation);
      latest = std::max(latest, commit->last_operation);
      commit->lanes &= ~engine::lane_bit(lane);
    }
  }
  std::erase_if(commits_, [](const Commit& commit) { return commit.lanes == 0; });
  return latest;
}

void Groups::hand_to_barrier(LaneMask lanes) {
  for (const unsigned lane : EachLane(lanes)) complete_[lane] = issued_;
}

Groups::Standing Groups::standing(uint32_t operation, unsigned lane) const {
  const auto commit = std::ranges::find_if(commits_, [&](const Commit& candidate) {
    return candidate.last_operation >= operation && engine::has_lane(candidate.lanes, lane);
  });
  if (commit == commits_.end()) return {};
  return {true, commit->newer_groups, commit->wait, commit->spared};
}

// Agent 0 stands for none.
void Timeline::reset(uint32_t blocks, uint32_t warps_per_block) {
  warps_per_block_ = warps_per_block;
  warps_.assign(size_t{blocks} * warps_per_block, {});
  gates_.clear();
  agents_ = 1;
  for (WarpState& warp : warps_) {
    warp.agent = agents_++;
    tick(warp);
  }
}

uint32_t Timeline::agent_of(uint32_t rank, uint32_t number, Queue queue) {
  const auto at = static_cast<size_t>(queue);
  uint32_t& agent = warp(rank, queue == Queue::kProducts ? number / 4 * 4 : number).queue_agents[at];
  if (agent == 0) agent = agents_++;
  return warp(rank, number).queue_agents[at] = agent;
}

Stamp Timeline::end_of_phase(uint64_t barrier) {
  Stamp& phases = gates_[barrier].phases;
  if (phases.agent == 0) phases.agent = agents_++;
  return {phases.agent, phases.time + 1};
}

void Timeline::warp_barrier(WarpState& warp) {
  warp.common_time = warp.known[warp.agent];
  for (size_t at = 0; at < WarpState::kQueues; ++at) warp.common_operations[at] = warp.known[warp.queue_agents[at]];
  tick(warp);
}

void Timeline::block_barrier(uint32_t rank) {
  const std::span<WarpState> warps = block(rank);
  for (const WarpState& warp : warps.subspan(1)) {
    warps[0].known.join(warp.known);
    warps[0].proxied.join(warp.proxied);
  }
  for (WarpState& warp : warps.subspan(1)) {
    warp.known = warps[0].known;
    warp.proxied = warps[0].proxied;
  }
  for (WarpState& warp : warps) warp_barrier(warp);
}

void Timeline::proxy_fence(WarpState& warp) {
  warp.proxied = warp.known;
  tick(warp);
}

void Timeline::arrive(uint64_t barrier, WarpState& warp) {
  Gate& gate = gates_[barrier];
  gate.arriving.join(warp.known);
  gate.arriving_proxied.join(warp.proxied);
  tick(warp);
}

void Timeline::end_phase(uint64_t barrier) {
  Gate& gate = gates_[barrier];
  ++gate.phases.time;
  if (gate.phases.agent != 0) gate.arriving.raise(gate.phases);
  gate.completed = gate.arriving;
  gate.completed_proxied = gate.arriving_proxied;
}

void Timeline::pass(uint64_t barrier, WarpState& warp) {
  const auto gate = gates_.find(barrier);
  if (gate == gates_.end()) return;
  warp.known.join(gate->second.completed);
  warp.proxied.join(gate->second.completed_proxied);
  warp.common_time = std::max(warp.common_time, gate->second.completed[warp.agent]);
  for (size_t at = 0; at < WarpState::kQueues; ++at)
    warp.common_operations[at] = std::max(warp.common_operations[at], gate->second.completed[warp.queue_agents[at]]);
}

}  // namespace warpwise::checks::async
