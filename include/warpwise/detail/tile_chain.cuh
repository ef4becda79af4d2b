// Gives each block of a launch the combined totals of the blocks before it, in the same pass that computes them: the
// decoupled look-back of Merrill and Garland.
//
// A block publishes its tile's own total as soon as it knows it. It then reads earlier tiles' slots, 32 at a time,
// back to one that holds a running total, and publishes its own running total in turn. A block waits only for blocks
// with lower indices, which the GPU has started before it.
//
// Each word of a slot holds half of the value beside a tag, so a reader needs no fence: two equal tags vouch for the
// value. The tag includes the launch's epoch, which voids what earlier launches left without anyone clearing it.
#pragma once

#include <cstring>

#include "warpwise/collectives.cuh"
#include "warpwise/detail/launch.cuh"
#include "warpwise/detail/workspace_layout.hpp"

namespace warpwise::detail {

// The part of a long input that one launch covers.
struct Leg {
  size_t first_tile;
  warpwise_workspace* workspace;

  __device__ size_t tile() const { return first_tile + blockIdx.x; }
};

// Calls launch_leg(leg, blocks) until `tiles` are covered.
template <class LaunchLeg>
cudaError_t for_each_leg(size_t tiles, warpwise_workspace* workspace, LaunchLeg launch_leg) {
  cudaError_t status = cudaSuccess;
  for (size_t first = 0; first < tiles && status == cudaSuccess; first += kMaxTiles) {
    status = launch_leg(Leg{first, workspace}, std::min<size_t>(tiles - first, kMaxTiles));
  }
  return status;
}

// How far ahead of its own tile a block prefetches. Loads that hit L2 finish in nearly the order in which they began,
// so blocks wait less for each other. A scan of 2^28 on an H100: none 747 us, 2 MiB 718, 4 MiB 716, 8 MiB 785.
inline constexpr size_t kPrefetchBytes = 4 << 20;

template <int kTile, class T>
__device__ void prefetch_later_tile(const T* in, int64_t tile_start, int64_t n) {
  const int64_t later = tile_start + kPrefetchBytes / sizeof(T);
  if (threadIdx.x == 0 && later + kTile <= n) prefetch(in + later, kTile * sizeof(T));
}

// For one-dimensional blocks of whole warps. Every thread makes one, then calls publish() and prefix() once each.
template <class T, class Op>
class TileChain {
  static_assert(sizeof(T) <= sizeof(uint64_t) && std::is_trivially_copyable_v<T>,
                "scans and reductions take trivially copyable types of at most 8 bytes");

 public:
  __device__ TileChain(Leg leg, T identity, Op op)
      : leg_(leg),
        identity_(identity),
        op_(op),
        epoch_(threadIdx.x < kWarpSize ? load_relaxed(&leg.workspace->epoch) : 0) {}

  __device__ void publish(T tile_total) {
    total_ = tile_total;
    // The first tile goes straight to its running total, so that every look-back ends there at the latest.
    if (threadIdx.x == 0 && blockIdx.x > 0) write_slot(kOwnTotal, tile_total);
  }

  // Every thread gets the totals of all earlier tiles, combined. Includes a barrier.
  __device__ T prefix() {
    __shared__ SharedArray<T, 1> shared;
    if (threadIdx.x < kWarpSize) {
      const T before = blockIdx.x == 0 ? carried_in() : look_back();
      if (threadIdx.x == 0) {
        shared[0] = before;
        const T running = op_(before, total_);
        write_slot(kRunningTotal, running);
        if (blockIdx.x == gridDim.x - 1) end_launch(running);
      }
    }
    __syncthreads();
    return shared[0];
  }

 private:
  enum State : uint32_t { kEmpty, kOwnTotal, kRunningTotal };

  struct Entry {
    State state;
    T value;
  };

  __device__ static uint64_t to_bits(T value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof(T));
    return bits;
  }

  __device__ static T from_bits(uint64_t bits) {
    T value;
    memcpy(&value, &bits, sizeof(T));
    return value;
  }

  __device__ uint32_t tag(State state) const { return epoch_ << 2 | state; }

  __device__ void write_slot(State state, T value) const {
    const uint64_t bits = to_bits(value);
    store_relaxed_pair(leg_.workspace->slots[blockIdx.x].words, bits << 32 | tag(state), bits >> 32 << 32 | tag(state));
  }

  __device__ Entry read_slot(int tile) const {
    uint64_t low, high;
    load_relaxed_pair(leg_.workspace->slots[tile].words, low, high);
    const uint32_t state = static_cast<uint32_t>(low) - tag(kEmpty);
    const bool current = state <= kRunningTotal && static_cast<uint32_t>(low) == static_cast<uint32_t>(high);
    return {current ? static_cast<State>(state) : kEmpty, from_bits(high >> 32 << 32 | low >> 32)};
  }

  // Valid in thread 0, which alone may read the carry: if this is also the last tile, it goes on to overwrite it.
  __device__ T carried_in() const {
    return leg_.first_tile > 0 && threadIdx.x == 0 ? from_bits(load_relaxed(&leg_.workspace->carry)) : identity_;
  }

  // Run by the first warp, whose highest lane reads the nearest tile.
  __device__ T look_back() const {
    const int lane = threadIdx.x;
    T before = identity_;
    for (int tile = blockIdx.x - kWarpSize + lane;; tile -= kWarpSize) {
      Entry entry{tile < 0 ? kRunningTotal : kEmpty, identity_};
      unsigned running_lanes;
      bool needed;  // No nearer tile has a running total.
      do {
        if (entry.state == kEmpty) entry = read_slot(tile);
        running_lanes = __ballot_sync(kAllLanes, entry.state == kRunningTotal);
        needed = running_lanes >> lane <= 1;
      } while (__any_sync(kAllLanes, needed && entry.state == kEmpty));
      before = op_(warp_reduce(needed ? entry.value : identity_, op_), before);
      if (running_lanes != 0) return before;
    }
  }

  // The last tile has heard, at first or second hand, from every other, so all have read the epoch and the carry.
  __device__ void end_launch(T running) const {
    warpwise_workspace& workspace = *leg_.workspace;
    store_relaxed(&workspace.carry, to_bits(running));
    store_relaxed(&workspace.epoch, epoch_ + 1);
    // Tags repeat after 2^30 launches. Clearing one idle slot in each launch keeps any from growing that old.
    const unsigned idle = epoch_ % kMaxTiles;
    if (idle >= gridDim.x) store_relaxed_pair(workspace.slots[idle].words, 0, 0);
  }

  Leg leg_;
  T identity_;
  Op op_;
  uint32_t epoch_;
  T total_;
};

}  // namespace warpwise::detail
