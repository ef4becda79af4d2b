// What became of the values that racing loads gave.
//
// Spare threads often load what other threads own, compute with it, and then skip the store; Triton's always do. So the
// code is searched for the stores that a load's value can reach, and the run says which threads made those stores. If
// the value can reach anything else, it counts as used.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "checks/race/ordering.hpp"
#include "checks/race/sinks.hpp"

namespace warpwise::checks {

using ThreadSet = std::array<engine::LaneMask, engine::kLanes>;  // By warp.
using SitePair = std::pair<uint32_t, uint32_t>;                  // A load, and the write that it raced with.

// Of a whole launch.
class LoadUse {
 public:
  // Once every StoreLog is gone.
  bool is_unused(const engine::Kernel& kernel, SitePair race);

 private:
  friend class StoreLog;
  const Sinks& sinks_of(const engine::Kernel& kernel, uint32_t load);

  std::mutex mutex_;
  std::map<uint32_t, Sinks> sinks_;
  std::map<uint32_t, ThreadSet> stored_;  // By site: the threads that made that store in any block.
  // Readers whose own block did not see the race, and are held against all blocks. Empty once a value was surely used.
  std::map<SitePair, std::optional<ThreadSet>> readers_;
};

// Of one block at a time.
class StoreLog {
 public:
  StoreLog(const engine::Kernel& kernel, uint32_t threads, LoadUse& use);
  ~StoreLog();

  void add(const engine::Access& access) {
    uint32_t& row = rows_[access.site->index];
    if (row == 0) row = add_row(access.site->index);
    lanes_[row + access.warp] |= access.lanes;
  }
  void note_race(const LaneAccess& load, const Record& write, bool in_this_block);
  void end_block();

 private:
  struct Readers {
    ThreadSet own{}, foreign{};
    ThreadSet early{};  // Of the writer's warp: any value that they passed to other lanes was loaded before the write.
    uint32_t first_exchange = 0;
    bool used = false;
  };
  uint32_t add_row(uint32_t site);

  const engine::Kernel& kernel_;
  const uint32_t warps_;
  LoadUse& use_;
  std::vector<uint32_t> rows_;  // By site: where its lanes begin, a mask for each warp. Row 0 stays empty.
  std::vector<uint32_t> sites_;
  std::vector<engine::LaneMask> lanes_, earlier_lanes_;
  std::map<SitePair, Readers> readers_;
  std::pair<const SitePair, Readers>* latest_ = nullptr;
};

}  // namespace warpwise::checks
