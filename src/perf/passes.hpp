// How hardware splits one warp's memory request.
//
// Since Fermi, a request goes to 128-byte lines of four 32-byte sectors, and L1 and shared memory deliver one word from
// each of 32 banks per wavefront. Compute capability 1.x serves each half of a warp apart.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/execute/events.hpp"

namespace warpwise::perf {

inline constexpr uint32_t kWordBytes = 4, kSectorBytes = 32, kLineBytes = 128;
inline constexpr uint32_t kBurstBytes = 64;  // The least that device memory moves.

template <class Count>
struct PassCounts {
  Count bytes = 0;                       // Distinct ones that the lanes asked for.
  Count sectors = 0, ideal_sectors = 0;  // Transactions on compute capability 1.x.
  Count lines = 0;
  Count memory_bytes = 0;  // What device memory would move to serve it.
  Count wavefronts = 0, ideal_wavefronts = 0;
  Count turns =
      0;  // Of the constant cache, one per address, of L2's atomic units, or of a float atomic on shared memory.

  template <class Other>
  void add(const PassCounts<Other>& other, Count times = 1) {
    bytes += times * other.bytes;
    sectors += times * other.sectors;
    ideal_sectors += times * other.ideal_sectors;
    lines += times * other.lines;
    memory_bytes += times * other.memory_bytes;
    wavefronts += times * other.wavefronts;
    ideal_wavefronts += times * other.ideal_wavefronts;
    turns += times * other.turns;
  }
};
using Passes = PassCounts<uint16_t>;

enum class Coalescing : uint8_t { kWarp, kHalfWarp };

Passes count_passes(const engine::Access& access, Coalescing coalescing);

// Whether lanes share addresses two by two, which lets wide loads of shared memory take half as many wavefronts.
bool lanes_pair_up(const engine::Access& access);

// The lines that some lanes of an access touch.
class LineSet {
 public:
  struct Line {
    uint32_t index;  // Counted from the line of the access's address.
    uint32_t words;  // Bit w is word w of the line, and so bank w.
  };

  LineSet(const engine::Access& access, engine::LaneMask lanes);
  std::span<const Line> lines() const { return {lines_.data(), count_}; }

 private:
  std::array<Line, engine::kLanes> lines_;
  size_t count_ = 0;
};

// Bit s is set if any word of sector s is.
constexpr uint32_t sectors_of(uint32_t words) {
  uint32_t sectors = 0;
  for (uint32_t sector = 0; sector < 4; ++sector) sectors |= ((words >> 8 * sector & 0xFF) != 0 ? 1U : 0U) << sector;
  return sectors;
}
constexpr uint32_t count_sectors(uint32_t sectors) { return 0x4332322132212110 >> 4 * sectors & 0xF; }

// The closed form, for lanes that share one address or follow each other. Not for atomics.
inline Passes count_contiguous_passes(const engine::Access& access) {
  const auto units = [&](uint32_t unit) -> uint16_t { return (access.address % unit + access.span + unit - 1) / unit; };
  const uint16_t wavefronts = (access.span + kLineBytes - 1) / kLineBytes;
  return {.bytes = static_cast<uint16_t>(access.span),
          .sectors = units(kSectorBytes),
          .ideal_sectors = static_cast<uint16_t>((access.span + kSectorBytes - 1) / kSectorBytes),
          .lines = units(kLineBytes),
          .memory_bytes = static_cast<uint16_t>(units(kBurstBytes) * kBurstBytes),
          .wavefronts = wavefronts,
          .ideal_wavefronts = wavefronts,
          .turns = 1};
}

}  // namespace warpwise::perf
