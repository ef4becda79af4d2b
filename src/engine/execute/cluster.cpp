#include "engine/execute/cluster.hpp"

#include <algorithm>

#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

constexpr uint8_t kClusterBarrierNumber = 0xFF;  // For Group::barrier.
constexpr uint64_t kClusterBarrierKey = uint64_t{1} << 40;
// Blocks that feed each other take turns this often before the grid may start another cluster beside them.
constexpr unsigned kTurnsPerSlice = 64;

}  // namespace

Cluster::Cluster(std::span<const std::shared_ptr<Block>> blocks) {
  for (uint32_t rank = 0; rank < blocks.size(); ++rank) {
    blocks_.push_back(blocks[rank].get());
    blocks_[rank]->cluster = this;
    blocks_[rank]->rank = rank;
    if (rank != 0) blocks_[rank]->join_observers_of(*blocks_[0]);
  }
}

Cluster::~Cluster() {
  for (Block* block : blocks_) {
    block->cluster = nullptr;
    block->rank = 0;
  }
}

void Cluster::start(uint64_t number) {
  const device::Dim3 grid = blocks_[0]->grid->config.grid, shape = blocks_[0]->grid->cluster_shape;
  const device::Dim3 corner = device::Dim3{grid.x / shape.x, grid.y / shape.y, grid.z / shape.z}.position(number);
  for (Block* block : blocks_) {
    const device::Dim3 within = shape.position(block->rank);
    const uint64_t x = corner.x * shape.x + within.x, y = corner.y * shape.y + within.y,
                   z = corner.z * shape.z + within.z;
    block->start((z * grid.y + y) * grid.x + x);
  }
  lanes_.assign(blocks_.size() * blocks_[0]->warps.size(), {});
  unfinished_ = lanes_below(blocks_.size());
  someone_arrived_ = false;
}

Block::State Cluster::run() {
  using enum Block::State;
  bool polled = false;
  for (unsigned turn = 0; turn < kTurnsPerSlice; ++turn) {
    Block::State liveliest = kDeadlocked;
    bool moved = false;
    for (const unsigned rank : EachLane(unfinished_)) {
      Block& block = *blocks_[rank];
      const uint64_t effects_before = block.effects;
      const Block::State state = block.run();
      if (block.ended) return kWorking;
      if (state == kFinished) {
        unfinished_ &= ~lane_bit(rank);
      } else {
        liveliest = std::min(liveliest, state);
      }
      polled |= state == kPolling || block.listened;
      end_phase_if_complete();
      moved |= block.effects != effects_before;
    }
    if (unfinished_ == 0) return kFinished;
    if (!moved) return liveliest;
    if (liveliest == kWorking) break;
  }
  return polled ? kPolling : kWorking;
}

void Cluster::arrive(Warp& warp, LaneMask lanes) {
  lanes_of(warp).arrived |= lanes;
  someone_arrived_ = true;
  warp.store_lanes &= ~lanes;
  ++warp.block->effects;
  warp.block->notify_sync(&BlockObserver::on_arrive, kClusterBarrierKey, warp.index, lanes);
}

void Cluster::wait(Warp& warp, Group group) {
  group.state = Group::State::kAtBarrier;
  group.barrier = kClusterBarrierNumber;
  pass_if_free(warp, group);
  warp.add(group);
}

void Cluster::pass_if_free(Warp& warp, Group& group) {
  Lanes& lanes = lanes_of(warp);
  if ((group.lanes & ~lanes.free) != 0) return;
  lanes.free &= ~group.lanes;
  warp.block->notify_sync(&BlockObserver::on_pass, kClusterBarrierKey, warp.index, group.lanes);
  group.step = warp.code->steps[group.step].next;
  group.state = Group::State::kReady;
}

void Cluster::end_phase_if_complete() {
  const auto has_arrived = [&](const Warp& warp) { return (warp.live & ~lanes_of(warp).arrived) == 0; };
  const auto all_have_arrived = [&](const Block* block) { return std::ranges::all_of(block->warps, has_arrived); };
  if (!someone_arrived_ || !std::ranges::all_of(blocks_, all_have_arrived)) return;
  someone_arrived_ = false;
  blocks_[0]->notify_sync(&BlockObserver::on_phase_end, kClusterBarrierKey);
  for (Block* block : blocks_) {
    ++block->effects;
    block->shared.extend_prefixes();
    for (Warp& warp : block->warps) {
      lanes_of(warp).free |= std::exchange(lanes_of(warp).arrived, 0);
      for (Group& group : std::span(warp.groups.data(), warp.group_count)) {
        if (group.state == Group::State::kAtBarrier && group.barrier == kClusterBarrierNumber)
          pass_if_free(warp, group);
      }
    }
  }
}

Block* find_peer(Block& block, unsigned peer) {
  if (peer == 0) return &block;
  const unsigned rank = block.rank ^ peer;
  return block.cluster != nullptr && rank < block.cluster->blocks().size() ? block.cluster->blocks()[rank] : nullptr;
}

}  // namespace warpwise::engine
