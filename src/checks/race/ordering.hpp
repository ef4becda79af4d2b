// What happens before what, as one block's threads know it.
//
// The block has one clock, which ticks at each synchronisation. An access is stamped with the time of its warp's latest
// one, so "all that thread x did before time t" is a pair (x, t). The usual ways of ordering need no more than a
// number: the time of the last barrier of the block, and of each warp. The rest is Knowledge.
//
// Knowledge is held by the warp, not the lane: what one lane has acquired, or has released by a fence, counts for all.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "checks/race/knowledge.hpp"
#include "engine/execute/events.hpp"

namespace warpwise::checks {

// One warp's accesses of one kind, by one instruction, between two synchronisations.
struct Record {
  uint32_t block = 0, time = 0;
  uint32_t site = 0;  // The one to blame.
  uint8_t warp = 0;
  engine::AccessKind kind = engine::AccessKind::kLoad;
  engine::Order order = engine::Order::kWeak;
  bool device_wide : 1 = false, compares : 1 = false, cluster_wide : 1 = false;
  bool payload : 1 = false;  // A volatile store, or a volatile load that decides no branch.

  bool strong() const { return order != engine::Order::kWeak; }
  bool writes() const { return kind != engine::AccessKind::kLoad; }
};

struct LaneAccess {
  Record record;
  unsigned lane = 0;
};

// What has been released to the whole device, by address.
class Mailboxes {
 public:
  void publish(uint64_t address, const Knowledge& knowledge);
  Knowledge collect(uint64_t address);
  bool empty() const { return !used_.load(); }

 private:
  std::atomic<bool> used_ = false;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Knowledge> by_address_;
};

class Ordering {
 public:
  Ordering(Mailboxes& mailboxes, uint32_t threads);

  void join_cluster(const Ordering& first) { local_ = first.local_; }
  void begin_block(uint32_t block);
  uint32_t block() const { return block_; }
  uint32_t time(uint32_t warp) const { return std::max(barrier_time_, warps_[warp].time); }

  // Whether every lane's access in the record comes before whatever this warp does now, by a barrier.
  bool precedes_warp(const Record& record, uint32_t warp) const {
    return record.block == block_ &&
           (record.time < barrier_time_ || (record.warp == warp && record.time < warps_[warp].barrier_time));
  }
  bool precedes(const Record& record, unsigned its_lane, uint32_t warp, unsigned lane) const {
    if (precedes_warp(record, warp)) return true;
    if (record.block == block_ && record.warp == warp) {
      const Warp& own = warps_[warp];
      if (its_lane == lane || (own.has_pairs && record.time < (*own.pairs)[lane][its_lane])) return true;
    }
    return synchronises_ && is_known(record, its_lane, warp);
  }
  // Whether `precedes` holds for every pair of lanes.
  bool precedes_all(const Record& record, uint32_t warp) const {
    return precedes_warp(record, warp) || (synchronises_ && is_known(record, kEveryLane, warp));
  }
  // If not, `precedes` adds to `precedes_all` only that a lane's own accesses are in order.
  bool orders_single_lanes(uint32_t warp) const {
    return warps_[warp].has_pairs || (synchronises_ && !warps_[warp].clocks.known.empty());
  }
  // Whether the access would come before what the warp does now, had the warp's relaxed reads been acquires.
  bool has_observed(const Record& record, unsigned its_lane, uint32_t warp) const;

  void before_strong_write(const engine::Access& access);
  void after_strong_read(const engine::Access& access);
  void fence(const engine::Site& site, uint32_t warp, engine::LaneMask lanes);
  void warp_barrier(uint32_t warp, engine::LaneMask lanes);
  void block_barrier();
  void arrive(uint64_t barrier, uint32_t warp, engine::LaneMask lanes);
  void end_phase(uint64_t barrier);
  void pass(uint64_t barrier, uint32_t warp);
  void arrive_relaxed(uint64_t barrier, uint32_t warp);
  void pass_relaxed(uint64_t barrier, uint32_t warp);

 private:
  // Each pair is indexed by whether its scope is the whole device.
  struct Clocks {
    Knowledge known;
    std::array<Knowledge, 2> observed;  // By relaxed reads: known after the next fence.
    std::array<Knowledge, 2> fenced;    // As of the last fence: released by the next relaxed write.

    void join(const Clocks& other);
  };
  struct Warp {
    engine::LaneMask present = 0;
    uint32_t time = 0, barrier_time = 0;
    // After barriers of some lanes: pairs[a][b] is the time up to which lane a knows of lane b.
    bool has_pairs = false;
    std::unique_ptr<std::array<std::array<uint32_t, engine::kLanes>, engine::kLanes>> pairs;
    Clocks clocks;
  };
  struct Barrier {
    Clocks arriving, completed;
  };

  static constexpr unsigned kEveryLane = engine::kLanes;
  static bool includes(const Knowledge& known, const Record& record, unsigned lane);
  bool is_known(const Record& record, unsigned its_lane, uint32_t warp) const;
  // All that comes before what these lanes do next.
  Knowledge snapshot(uint32_t warp, engine::LaneMask lanes);

  Mailboxes& device_mailboxes_;
  // The blocks of a cluster share these, so a release for the block counts for the cluster.
  struct Local {
    std::unordered_map<uint64_t, Knowledge> mailboxes;
    std::unordered_map<uint64_t, Barrier> barriers;
  };
  std::shared_ptr<Local> local_ = std::make_shared<Local>();
  std::vector<Warp> warps_;
  uint32_t block_ = 0, clock_ = 0, barrier_time_ = 0;
  bool synchronises_ = false;  // Whether any of the Clocks holds anything.
};

}  // namespace warpwise::checks
