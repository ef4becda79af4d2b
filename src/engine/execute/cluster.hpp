// Blocks that start together, run on one thread, reach each other's shared memory and have a barrier in common.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/execute/block.hpp"

namespace warpwise::engine {

// It is used again for cluster after cluster, with the same Blocks. None of them starts anew before all have finished.
class Cluster {
 public:
  // The blocks are attached to a grid, and in the order of their ranks.
  explicit Cluster(std::span<const std::shared_ptr<Block>> blocks);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  std::span<Block* const> blocks() const { return blocks_; }

  // Clusters are numbered as blocks are, with x running fastest.
  void start(uint64_t number);
  // Runs for a slice of time, and returns the state of the liveliest block.
  Block::State run();

  // The two halves of barrier.cluster. Threads that have exited hold none up.
  void arrive(Warp& warp, LaneMask lanes);
  void wait(Warp& warp, Group group);

 private:
  struct Lanes {
    LaneMask arrived = 0;  // In the current phase.
    LaneMask free = 0;     // Their phase is over, and they have yet to wait for it.
  };

  Lanes& lanes_of(const Warp& warp) { return lanes_[warp.block->rank * warp.block->warps.size() + warp.index]; }
  void end_phase_if_complete();
  void pass_if_free(Warp& warp, Group& group);

  std::vector<Block*> blocks_;
  std::vector<Lanes> lanes_;
  uint32_t unfinished_ = 0;  // A bit for each rank.
  bool someone_arrived_ = false;
};

inline std::span<Block* const> with_its_cluster(Block* const& block) {
  return block->cluster != nullptr ? block->cluster->blocks() : std::span(&block, 1);
}

// The block that an address with this peer number (addresses.hpp) names. Null if the cluster has none.
Block* find_peer(Block& block, unsigned peer);

}  // namespace warpwise::engine
