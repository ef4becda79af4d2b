// Follows one block's accesses to global memory, to learn how much of them a cache could serve.
//
// The engine runs a block's warps one after another, where hardware interleaves them. So distances are measured within
// a warp, and the model multiplies them by the number of warps that share a cache.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/execute/events.hpp"

namespace warpwise::perf {

// What the followed blocks showed of one instruction.
struct Reuse {
  uint64_t requests = 0, cold_requests = 0;  // A cold one needs a sector that its own warp has not had before.
  uint64_t sectors = 0;
  uint64_t new_sectors = 0;       // Which no warp of the block had touched.
  uint64_t repeated_sectors = 0;  // Which the same warp had,
  uint64_t distance = 0;          // this many lines earlier, summed over them.

  void add(const Reuse& other);
};

class ReuseTracker {
 public:
  void begin_block();
  // A long block is followed only at its start, which bounds the time and the memory.
  bool has_room() const { return touches_ < kMostTouches; }
  void follow(const engine::Access& access, Reuse& reuse);

 private:
  static constexpr uint32_t kMostTouches = 1 << 16;

  struct Line {
    uint64_t index = 0;
    uint32_t time = 0;  // Of the warp that touched it last.
    uint8_t warp = 0, warp_sectors = 0, block_sectors = 0;
  };
  Line& find(uint64_t index);
  void grow();

  std::vector<Line> lines_;  // A hash table, at most half full. A slot without sectors is free.
  uint32_t used_ = 0, touches_ = 0;
  uint32_t warp_times_[engine::kLanes] = {};
};

}  // namespace warpwise::perf
