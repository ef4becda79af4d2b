// Which of the streams' operations are sure to have finished by some point of the program.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warpwise::checks::host {

// One operation: the tick-th of its timeline. A timeline is a stream, or one branch of a graph.
struct Moment {
  uint32_t timeline = 0;
  uint64_t tick = 0;
};

// A vector clock.
class Clock {
 public:
  uint64_t operator[](uint32_t timeline) const { return timeline < ticks_.size() ? ticks_[timeline] : 0; }
  bool covers(Moment moment) const { return (*this)[moment.timeline] >= moment.tick; }
  bool covers(const Clock& other) const {
    for (uint32_t timeline = 0; timeline < other.ticks_.size(); ++timeline) {
      if ((*this)[timeline] < other.ticks_[timeline]) return false;
    }
    return true;
  }

  Moment advance(uint32_t timeline) {
    if (timeline >= ticks_.size()) ticks_.resize(timeline + 1);
    return {timeline, ++ticks_[timeline]};
  }
  void join(const Clock& other) {
    if (other.ticks_.size() > ticks_.size()) ticks_.resize(other.ticks_.size());
    for (size_t i = 0; i < other.ticks_.size(); ++i) ticks_[i] = std::max(ticks_[i], other.ticks_[i]);
  }

 private:
  std::vector<uint64_t> ticks_;
};

}  // namespace warpwise::checks::host
