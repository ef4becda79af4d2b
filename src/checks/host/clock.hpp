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

// A vector clock. It lists only the timelines that it knows something of, since a program may have very many.
class Clock {
 public:
  uint64_t operator[](uint32_t timeline) const {
    const auto found = std::ranges::lower_bound(latest_, timeline, {}, &Moment::timeline);
    return found != latest_.end() && found->timeline == timeline ? found->tick : 0;
  }
  bool covers(Moment moment) const { return (*this)[moment.timeline] >= moment.tick; }
  bool covers(const Clock& other) const {
    return std::ranges::all_of(other.latest_, [this](Moment moment) { return covers(moment); });
  }
  const std::vector<Moment>& latest() const { return latest_; }

  void set(Moment moment) { tick_of(moment.timeline) = moment.tick; }
  void join(const Clock& other) {
    for (const Moment moment : other.latest_) {
      uint64_t& tick = tick_of(moment.timeline);
      tick = std::max(tick, moment.tick);
    }
  }
  void drop(const Clock& known) {
    std::erase_if(latest_, [&](Moment moment) { return known.covers(moment); });
  }

 private:
  uint64_t& tick_of(uint32_t timeline) {
    const auto at = std::ranges::lower_bound(latest_, timeline, {}, &Moment::timeline);
    return (at != latest_.end() && at->timeline == timeline ? at : latest_.insert(at, {timeline}))->tick;
  }

  std::vector<Moment> latest_;  // By timeline.
};

}  // namespace warpwise::checks::host
