// A block's sixteen barriers. As on hardware, they count whole warps, and threads that have exited hold none up.
#pragma once

#include <array>
#include <cstdint>

#include "engine/execute/warp.hpp"

namespace warpwise::engine {

class Barriers {
 public:
  explicit Barriers(Block& block) : block_(block) {}
  void begin_block();

  // The group is at a step that ends in a barrier. It goes back to its warp, and is readied when all have arrived.
  void arrive(Warp& warp, Group group);
  // The usual case of that, for a Step::plain_barrier: a whole warp comes to where the others are. Returns false,
  // having done nothing, in any other case.
  [[gnu::always_inline]] bool arrive_plainly(Warp& warp, Group group, const Step& step, uint32_t live_warps) {
    Barrier& barrier = barriers_[0];
    const Site* site = step.end->site;
    if (group.lanes != warp.live || (barrier.site != site && barrier.site != nullptr)) return false;
    barrier.site = site;
    barrier.expected_threads = 0;
    barrier.arrived[warp.index] = group.lanes;
    barrier.whole_warps |= lane_bit(warp.index);
    busy_ |= 1;
    warp.store_lanes = 0;
    warp.add({group.step, group.lanes, group.depth, Group::State::kAtBarrier});
    if ((live_warps & ~barrier.whole_warps) == 0) release_if_complete(0);
    return true;
  }
  // Some of the warp's lanes have exited, so those that wait may now be all.
  void after_exit(const Warp& warp) {
    some_exited_ = true;
    if (busy_ != 0) recount(warp);
  }

 private:
  struct Barrier {
    std::array<LaneMask, kLanes> arrived{};  // By warp.
    uint32_t whole_warps = 0;                // A bit for each warp whose live lanes have all arrived.
    uint32_t expected_threads = 0;           // 0 for all.
    uint32_t votes = 0, voters = 0;
    const Site* site = nullptr;
  };

  uint64_t key_of(unsigned number) const;
  void recount(const Warp& warp);
  void release_if_complete(unsigned number);
  void check_absentees(const Barrier& barrier);

  Block& block_;
  uint32_t busy_ = 0;  // A bit for each barrier at which some thread has arrived.
  bool some_exited_ = false, reported_absentees_ = false;
  // After the named ones, each warpgroup has one.
  static constexpr unsigned kNamed = 16, kWarpgroupWarps = 4;
  std::array<Barrier, kNamed + kLanes / kWarpgroupWarps> barriers_;
};

}  // namespace warpwise::engine
