#include "perf/reuse.hpp"

#include <algorithm>
#include <utility>

#include "perf/passes.hpp"

namespace warpwise::perf {

void Reuse::add(const Reuse& other) {
  requests += other.requests;
  cold_requests += other.cold_requests;
  sectors += other.sectors;
  new_sectors += other.new_sectors;
  repeated_sectors += other.repeated_sectors;
  distance += other.distance;
}

void ReuseTracker::begin_block() {
  lines_.assign(std::max<size_t>(lines_.size(), 16), {});
  used_ = touches_ = 0;
  std::ranges::fill(warp_times_, 0);
}

ReuseTracker::Line& ReuseTracker::find(uint64_t index) {
  for (size_t slot = index * 0x9E3779B97F4A7C15 >> 40;; ++slot) {
    Line& line = lines_[slot & (lines_.size() - 1)];
    if (line.block_sectors == 0 || line.index == index) return line;
  }
}

void ReuseTracker::grow() {
  for (const Line& line : std::exchange(lines_, std::vector<Line>(4 * lines_.size()))) {
    if (line.block_sectors != 0) find(line.index) = line;
  }
}

void ReuseTracker::follow(const engine::Access& access, Reuse& reuse) {
  const LineSet touched(access, access.lanes);
  uint32_t& now = warp_times_[access.warp];
  bool cold = false;
  for (const auto& [relative_index, words] : touched.lines()) {
    if (2 * used_ >= lines_.size()) grow();
    const uint64_t index = access.address / kLineBytes + relative_index;
    Line& line = find(index);
    const uint32_t sectors = sectors_of(words), own = line.warp == access.warp ? line.warp_sectors : 0;
    reuse.sectors += count_sectors(sectors);
    reuse.new_sectors += count_sectors(sectors & ~line.block_sectors);
    reuse.repeated_sectors += count_sectors(sectors & own);
    reuse.distance += count_sectors(sectors & own) * (now - line.time);
    cold |= (sectors & ~own) != 0;
    used_ += line.block_sectors == 0 ? 1 : 0;
    line = {index, now++, static_cast<uint8_t>(access.warp), static_cast<uint8_t>(own | sectors),
            static_cast<uint8_t>(line.block_sectors | sectors)};
  }
  touches_ += touched.lines().size();
  ++reuse.requests;
  reuse.cold_requests += cold ? 1 : 0;
}

}  // namespace warpwise::perf
