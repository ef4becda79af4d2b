// Numbered ranges, of which those that overlap a given one can be found without looking at the rest.
#pragma once

#include <bit>
#include <cstdint>
#include <set>
#include <tuple>

namespace warpwise::checks::host {

// Ranges are grouped by the power of two above their length, and ordered in each group by their start. So those of one
// group that reach an offset all start a known distance before it at most.
class RangeIndex {
 public:
  void add(uint64_t begin, uint64_t end, uint32_t number) {
    if (begin < end) ranges_.emplace(std::bit_width(end - begin), begin, end, number);
  }
  void remove(uint64_t begin, uint64_t end, uint32_t number) {
    if (begin < end) ranges_.erase({std::bit_width(end - begin), begin, end, number});
  }

  // Calls `visit(begin, end, number)`.
  template <class Visit>
  void each_overlap(uint64_t begin, uint64_t end, Visit visit) const {
    if (begin >= end) return;
    for (auto next = ranges_.begin(); next != ranges_.end();) {
      const unsigned group = std::get<0>(*next);
      const uint64_t longest = (uint64_t{1} << group) - 1;
      const auto stop = ranges_.lower_bound({group, end, 0, 0});
      for (next = ranges_.lower_bound({group, begin > longest ? begin - longest : 0, 0, 0}); next != stop; ++next) {
        const auto& [unused, first, last, number] = *next;
        if (last > begin) visit(first, last, number);
      }
      next = ranges_.lower_bound({group + 1, 0, 0, 0});
    }
  }

 private:
  std::set<std::tuple<unsigned, uint64_t, uint64_t, uint32_t>> ranges_;
};

}  // namespace warpwise::checks::host
