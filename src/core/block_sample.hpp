// Which blocks of one launch run under --sample, and what memory they touch.
//
// The order starts with the blocks where mistakes gather: the first and the last, the ends of each axis, the middle,
// and the neighbours of the first. The rest follow in an even scatter. How far the order is followed depends on the
// work that the first few blocks did, and not on the clock, so that a run can be repeated.
#pragma once

#include <atomic>
#include <map>

#include "engine/execute/launch.hpp"

namespace warpwise::core {

class BlockSample final : public engine::Observer {
 public:
  struct Span {
    uint64_t begin = UINT64_MAX, end = 0;
  };
  struct Touched {
    bool read = false, steered_by_data = false;
    std::map<uint64_t, Span> written;  // By block.
  };

  // The launch runs whole if that takes no more than `budget` instructions, or if there is no budget.
  BlockSample(const engine::Kernel& kernel, const device::Dim3& grid, std::optional<uint64_t> budget);

  // For LaunchConfig::choose_block.
  std::optional<uint64_t> block_at(uint64_t position) const;
  bool chooses() const { return !order_.empty(); }
  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override;

  // These are complete by Observer::finish.
  const std::map<engine::Allocation*, Touched>& touched() const { return touched_; }
  uint64_t work() const { return work_; }

 private:
  class Watcher;

  void end_block(uint64_t block, uint64_t instructions);

  const uint64_t weight_, budget_;
  std::vector<uint64_t> order_;
  std::atomic<uint64_t> limit_, work_ = 0, pilot_work_ = 0, pilots_done_ = 0;
  std::map<engine::Allocation*, Touched> touched_;
};

}  // namespace warpwise::core
