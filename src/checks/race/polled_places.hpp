// Where atomic and volatile reads have decided branches: the flags, locks and bounds of a launch, as against the data
// that those guard. Each instruction's places in one object are kept as one range.
#pragma once

#include <algorithm>
#include <map>

#include "engine/execute/events.hpp"
#include "engine/execute/fault.hpp"

namespace warpwise::checks {

class PolledPlaces {
 public:
  void add(const engine::Access& access) {
    const Key key{access.allocation, access.variable, access.site->index};
    if (latest_ == nullptr || key != latest_key_) latest_ = &ranges_[latest_key_ = key];
    latest_->add({access.base, access.base + access.span});
  }
  void add(const PolledPlaces& other) {
    for (const auto& [key, range] : other.ranges_) ranges_[key].add(range);
  }
  bool has(const engine::Target& target, uint64_t offset) const {
    return std::ranges::any_of(ranges_, [&](const auto& entry) {
      const auto& [key, range] = entry;
      return std::get<0>(key) == target.allocation && std::get<1>(key) == target.variable && range.begin <= offset &&
             offset < range.end;
    });
  }

 private:
  using Key = std::tuple<const engine::Allocation*, uint32_t, uint32_t>;
  struct Range {
    uint64_t begin = ~uint64_t{0}, end = 0;
    void add(const Range& other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  };
  std::map<Key, Range> ranges_;
  Key latest_key_;
  Range* latest_ = nullptr;
};

}  // namespace warpwise::checks
