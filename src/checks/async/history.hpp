// The latest uses of each 16 bytes of a cluster's shared memory, and the conflicts of a new use with them.
//
// A chunk remembers four uses. One that a later use follows and covers is dropped, which loses nothing; beyond that the
// oldest read gives way. Two ordinary accesses of a block to its own memory are left to the race detector.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "checks/async/hazard.hpp"
#include "engine/execute/events.hpp"

namespace warpwise::checks::async {

class History {
 public:
  // Without `keeps_ordinary`, ordinary accesses are judged and not remembered.
  History(const engine::Launch& launch, const Timeline& timeline, Evidence& evidence, bool keeps_ordinary);

  void reset(uint32_t blocks);
  void begin_block(uint32_t rank, uint64_t index) { block_indices_[rank] = index; }
  uint64_t block_index(uint32_t rank) const { return block_indices_[rank]; }

  void touch(const Use& use, engine::SharedPlace place, const engine::Access& access);
  void touch(const Use& use, unsigned lane, engine::SharedPlace place, std::span<const engine::ByteRange> ranges);

  // Whether one lane's part of a use is over for a lane of a later one.
  bool is_over(const Use& earlier, unsigned earlier_lane, const Use& later, unsigned lane) const;
  void note(Hazard::Kind kind, const Use& later, unsigned lane, const Use& earlier, unsigned earlier_lane,
            uint32_t variable, uint32_t offset, bool first_write = false);

 private:
  static constexpr uint32_t kChunkBytes = 16, kSlots = 4, kRegionBytes = 512;

  struct Chunk {
    std::array<uint32_t, kSlots> cells{};  // 32 times the number of a use, plus the lane. Newest first, then zeros.
    std::array<uint16_t, kSlots> bytes{};  // A bit for each.
    bool operator==(const Chunk&) const = default;
  };
  struct Variable {
    std::vector<Chunk> chunks;
    // For each region, the warps for which all that it remembers is known to be over.
    std::vector<uint32_t> settled;
  };

  Variable& variable(engine::SharedPlace place);
  uint32_t number_of(const Use& use);
  bool is_settled(Variable& variable, const Use& use, uint64_t begin, uint64_t end) const;
  void touch_chunk(Chunk& chunk, const Use& use, uint32_t cell, uint16_t bytes, uint32_t variable, uint32_t offset);

  const engine::Launch& launch_;
  const Timeline& timeline_;
  Evidence& evidence_;
  const bool keeps_ordinary_;
  std::vector<Use> uses_;
  std::vector<Variable> variables_;  // Block after block.
  std::vector<uint64_t> block_indices_;
  uint64_t hazards_ = 0;
};

}  // namespace warpwise::checks::async
