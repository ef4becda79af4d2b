#include "checks/async/watcher.hpp"

namespace warpwise::checks::async {
namespace {

using engine::AccessKind;
using engine::Async;
using engine::AsyncEvent;
using engine::first_lane;

// All atomic and volatile accesses pass on what their threads know through this one barrier, whatever their addresses.
constexpr uint64_t kFlags = ~uint64_t{0};

}  // namespace

Watcher::Watcher(const engine::Launch& launch, const SumsPlan* plan, bool keeps_ordinary, Evidence& total)
    : launch_(launch),
      warps_((launch.config().block.volume() + engine::kLanes - 1) / engine::kLanes),
      common_(std::make_shared<Common>(launch, keeps_ordinary, total)),
      plan_(plan) {}

Watcher::~Watcher() {
  for (uint32_t warp = 0; warp < blocked_.size(); ++warp) {
    const Blocked& blocked = blocked_[warp];
    if (blocked.tries == 0) continue;
    Wait wait = common_->barriers[blocked.barrier].status;
    wait.site = blocked.site;
    wait.block = common_->history.block_index(rank_);
    wait.thread = warp * engine::kLanes + blocked.lane;
    wait.tries = blocked.tries;
    common_->evidence.waits.push_back(wait);
  }
}

void Watcher::join_cluster(engine::BlockObserver& first, uint32_t rank) {
  rank_ = rank;
  common_ = static_cast<Watcher&>(first).common_;
  common_->blocks.resize(rank + 1);
}

uint32_t Watcher::begin_block(uint64_t block) {
  if (rank_ == 0) {
    timeline().reset(common_->blocks.size(), warps_);
    common_->history.reset(common_->blocks.size());
    common_->barriers.clear();
  }
  common_->blocks[rank_] = {};
  common_->history.begin_block(rank_, block);
  blocked_.assign(warps_, {});
  const uint32_t events = engine::kSharedEvents | engine::kSyncEvents | engine::kGlobalEvents;
  if (plan_ == nullptr) return events;
  if (!sums_) sums_.emplace(*plan_, common_->evidence);
  sums_->begin_block(block, warps_);
  return events | engine::kStepEvents;
}

void Watcher::end_block(std::span<const uint64_t> /*warp_instructions*/) {
  blocked_.clear();
  BlockState& own = common_->blocks[rank_];
  own.exited = true;
  Clock known;
  for (const WarpState& warp : timeline().block(rank_)) known.join(warp.known);
  for (const auto& [agent, visit] : own.visits) {
    if (!known.has_reached(visit.use.stamp)) note(Hazard::Kind::kExited, visit, visit);
  }
}

void Watcher::note(Hazard::Kind kind, const Visit& later, const Visit& earlier) {
  common_->history.note(kind, later.use, later.lane, earlier.use, earlier.lane, later.variable, later.offset);
}

void Watcher::visit(uint32_t owner, const Visit& visit) {
  BlockState& block = common_->blocks[owner];
  const Clock& known = state(visit.use.warp).known;
  const auto has_been_heard_of = [&](const WarpState& warp) { return known[warp.agent] != 0; };
  if (visit.use.remote && std::ranges::none_of(timeline().block(owner), has_been_heard_of)) {
    note(Hazard::Kind::kNotStarted, visit, visit);
  } else if (block.exited) {
    note(Hazard::Kind::kExited, visit, visit);
  }
  block.visits[visit.use.stamp.agent] = visit;
}

Use Watcher::ordinary_use(const engine::Site* site, uint32_t warp, AccessKind kind, uint32_t owner) {
  return {.site = site,
          .stamp = Timeline::now(state(warp)),
          .rank = static_cast<uint8_t>(rank_),
          .warp = static_cast<uint8_t>(warp),
          .kind = kind,
          .strong = kind == AccessKind::kAtomic,
          .remote = owner != rank_};
}

void Watcher::end_with_group(Use& use, Queue queue) {
  use.end = Use::End::kWithGroup;
  use.stamp = {timeline().agent_of(rank_, use.warp, queue), state(use.warp).groups(queue).issue()};
}

void Watcher::before_access(const engine::Access& access) {
  const bool strong = access.site->order != engine::Order::kWeak;
  if (access.space == engine::Space::kShared &&
      launch_.kernel().shared[access.variable].name != engine::kReservedSharedName) {
    const engine::SharedPlace place{rank_ ^ access.peer, access.variable};
    Use use = ordinary_use(access.blamed, access.warp, access.kind, place.rank);
    use.strong = strong;
    if (access.site->async == Async::kCopy) {
      use.operation = Async::kCopy;
      end_with_group(use, Queue::kCopies);
    }
    if (use.remote)
      visit(place.rank, {use, first_lane(access.lanes), access.variable, static_cast<uint32_t>(access.base)});
    common_->history.touch(use, place, access);
  }
  if (strong && access.kind != AccessKind::kLoad && access.site->async == Async::kNone) {
    timeline().arrive(kFlags, state(access.warp));
    timeline().end_phase(kFlags);
  }
}

// The result of a red, or of an atomic that nobody looks at, tells its thread nothing.
void Watcher::after_strong_access(const engine::Access& access) {
  if (!access.site->facts.outputs.empty()) timeline().pass(kFlags, state(access.warp));
}

void Watcher::issue(const AsyncEvent& event) {
  Use use = ordinary_use(event.site, event.warp, event.access, event.place.rank);
  use.operation = event.operation;
  if (event.barrier == 0) {
    end_with_group(use, event.queue);
  } else {
    use.end = Use::End::kWithPhase;
    use.stamp = timeline().end_of_phase(event.barrier);
  }
  const unsigned lane = first_lane(event.lanes);
  if (event.operation != Async::kProduct)
    visit(event.place.rank, {use, lane, event.place.variable, event.ranges[0].offset});
  common_->history.touch(use, lane, event.place, event.ranges);
}

void Watcher::use_barrier(const AsyncEvent& event) {
  using enum AsyncEvent::Kind;
  const Visit now{ordinary_use(event.site, event.warp, AccessKind::kAtomic, event.place.rank), first_lane(event.lanes),
                  event.place.variable, event.ranges[0].offset};
  Barrier& barrier = common_->barriers[event.barrier];
  Wait& status = barrier.status;
  if (event.kind == kInitialise) barrier = {now, {.initialised_at = event.site}};
  status.variable = now.variable;
  status.offset = now.offset;
  status.state = event.state;
  const Visit& first = barrier.initialisation;
  const unsigned other_lane = first_lane(
      (event.lanes & ~engine::lane_bit(first.lane)) != 0 ? event.lanes & ~engine::lane_bit(first.lane) : event.lanes);
  if (event.kind != kInitialise && first.use.site != nullptr &&
      !common_->history.is_over(first.use, first.lane, now.use, other_lane))
    note(Hazard::Kind::kNotInitialised, now, first);
  if (now.use.remote && event.kind != kDeliver) visit(event.place.rank, now);
  if (event.kind == kExpect) {
    status.expected_at = event.site;
    status.bytes_expected += event.bytes;
  } else if (event.kind == kDeliver) {
    status.delivered_at = event.site;
    status.bytes_delivered += event.bytes;
  }
  Blocked& blocked = blocked_[event.warp];
  if (event.kind == kBlocked) {
    blocked = {event.site, event.barrier, blocked.barrier == event.barrier ? blocked.tries + 1 : 1, now.lane};
  } else if (event.kind == kPassed && blocked.barrier == event.barrier) {
    blocked = {};
  }
}

void Watcher::on_phase_end(uint64_t barrier) {
  timeline().end_phase(barrier);
  const auto found = common_->barriers.find(barrier);
  if (found == common_->barriers.end()) return;
  Wait& status = found->second.status;
  ++status.phases;
  status.bytes_expected = status.bytes_delivered = 0;
}

void Watcher::on_async(const AsyncEvent& event) {
  using enum AsyncEvent::Kind;
  WarpState& warp = state(event.warp);
  Groups& groups = warp.groups(event.queue);
  switch (event.kind) {
    case kIssue:
      return issue(event);
    case kCommit:
      return groups.commit(event.lanes);
    case kWait:
      return warp.known.raise(
          {timeline().agent_of(rank_, event.warp, event.queue), groups.wait(*event.site, event.lanes, event.spared)});
    case kTrackCopies:
      groups.hand_to_barrier(event.lanes);
      return timeline().add_to_phase(event.barrier,
                                     {timeline().agent_of(rank_, event.warp, event.queue), groups.issued()});
    case kProxyFence:
      return timeline().proxy_fence(warp);
    default:
      return use_barrier(event);
  }
}

}  // namespace warpwise::checks::async
