// What the warps of one cluster know to be finished, as vector clocks.
//
// An agent is whatever counts time: a warp, which ticks at each synchronisation; a queue of operations, which ticks at
// each one; or an mbarrier, which ticks at each phase. So every access ends at a Stamp, and is over for the warps whose
// clocks have reached it. A wait for a group moves the waiter's clock on, and synchronisation hands clocks round.
//
// Every fence, atomic and barrier counts here with its strongest meaning, and what one lane knows counts for its warp
// in dealings with other warps. This can hide a mistake, but never makes one up.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "engine/execute/async_event.hpp"

namespace warpwise::checks::async {

using engine::LaneMask;
using engine::Queue;

struct Stamp {
  uint32_t agent = 0, time = 0;
  bool operator==(const Stamp&) const = default;
};

class Clock {
 public:
  uint32_t operator[](uint32_t agent) const { return agent < times_.size() ? times_[agent] : 0; }
  bool has_reached(Stamp stamp) const { return stamp.time <= (*this)[stamp.agent]; }
  void raise(Stamp stamp);
  void join(const Clock& other);
  void clear() { times_.clear(); }

 private:
  std::vector<uint32_t> times_;
};

// One warp's operations of one kind. Each lane commits and waits for itself.
class Groups {
 public:
  // Why an operation is not complete.
  struct Standing {
    bool committed = false;
    uint32_t newer_groups = 0;           // At the wait.
    const engine::Site* wait = nullptr;  // The latest since its commit.
    uint32_t spared = 0;
  };

  uint32_t issue() { return ++issued_; }
  uint32_t issued() const { return issued_; }
  void commit(LaneMask lanes);
  // Returns the latest operation that is now complete for any of the lanes.
  uint32_t wait(const engine::Site& site, LaneMask lanes, uint32_t spared);
  void hand_to_barrier(LaneMask lanes);
  bool is_complete(uint32_t operation, unsigned lane) const { return operation <= complete_[lane]; }
  Standing standing(uint32_t operation, unsigned lane) const;

 private:
  struct Commit {
    uint32_t last_operation;
    LaneMask lanes;
    const engine::Site* wait = nullptr;
    uint32_t spared = 0, newer_groups = 0;
  };

  uint32_t issued_ = 0;
  std::array<uint32_t, engine::kLanes> complete_{};
  std::vector<Commit> commits_;  // Those that some lane has not waited for.
};

struct WarpState {
  static constexpr size_t kQueues = 3;

  Groups& groups(Queue queue) { return queues[static_cast<size_t>(queue)]; }
  const Groups& groups(Queue queue) const { return queues[static_cast<size_t>(queue)]; }

  uint32_t agent = 0;
  Clock known;
  Clock proxied;  // The part of `known` that a proxy fence has shown to bulk copies and products.
  // What all of its lanes know: of its own time, and of its queues.
  uint32_t common_time = 0;
  std::array<uint32_t, kQueues> common_operations{};
  std::array<Groups, kQueues> queues;
  std::array<uint32_t, kQueues> queue_agents{};  // 0 until the first use.
};

class Timeline {
 public:
  void reset(uint32_t blocks, uint32_t warps_per_block);

  WarpState& warp(uint32_t rank, uint32_t number) { return warps_[rank * warps_per_block_ + number]; }
  const WarpState& warp(uint32_t rank, uint32_t number) const { return warps_[rank * warps_per_block_ + number]; }
  std::span<WarpState> block(uint32_t rank) { return {&warp(rank, 0), warps_per_block_}; }

  static Stamp now(const WarpState& warp) { return {warp.agent, warp.known[warp.agent]}; }
  // The four warps of a group have one queue of products, and count them alike.
  uint32_t agent_of(uint32_t rank, uint32_t number, Queue queue);
  Stamp end_of_phase(uint64_t barrier);
  void add_to_phase(uint64_t barrier, Stamp stamp) { gates_[barrier].arriving.raise(stamp); }

  void warp_barrier(WarpState& warp);
  void block_barrier(uint32_t rank);
  void proxy_fence(WarpState& warp);
  void arrive(uint64_t barrier, WarpState& warp);
  void end_phase(uint64_t barrier);
  void pass(uint64_t barrier, WarpState& warp);

 private:
  struct Gate {
    Clock arriving, arriving_proxied, completed, completed_proxied;
    Stamp phases;  // Its agent is 0 until an operation signals it.
  };

  static void tick(WarpState& warp) { warp.known.raise({warp.agent, warp.known[warp.agent] + 1}); }

  uint32_t warps_per_block_ = 0, agents_ = 0;
  std::vector<WarpState> warps_;
  std::unordered_map<uint64_t, Gate> gates_;
};

}  // namespace warpwise::checks::async
