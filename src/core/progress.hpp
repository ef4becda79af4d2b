// How fast the blocks of a running launch finish.
#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include "report/messages.hpp"

namespace warpwise::core {

class ProgressMeter {
 public:
  explicit ProgressMeter(uint64_t blocks) : blocks_(blocks) {}

  void note(uint64_t done) {
    if (std::exchange(done_, done) != done) moved_at_ = Clock::now();
  }

  report::Progress progress(const std::string& kernel) const {
    report::Progress progress{kernel, done_, blocks_};
    if (done_ > 0) progress.seconds_left = Seconds(Clock::now() - start_).count() * (blocks_ - done_) / done_;
    return progress;
  }

  // Empty if no block has finished for several times as long as one usually takes.
  std::optional<double> share_done() const {
    constexpr Seconds kMoment(0.5);
    const Seconds usual = Seconds(moved_at_ - start_) / std::max<uint64_t>(done_, 1);
    if (Clock::now() - moved_at_ > std::max(kMoment, 3 * usual)) return std::nullopt;
    return static_cast<double>(done_) / static_cast<double>(blocks_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  const uint64_t blocks_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point moved_at_ = start_;
  uint64_t done_ = 0;
};

}  // namespace warpwise::core
