// What the HTML page draws beside a finding.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace warpwise::report {

// The lanes of one warp, in the order that it ran.
struct LaneTimeline {
  struct Run {
    uint32_t lanes = 0;  // Bit l is lane l.
    uint64_t instructions = 0;
  };
  uint64_t block = 0;
  uint32_t warp = 0;
  std::vector<Run> runs;
};

// Where the lanes of one request went.
struct AccessMap {
  enum class Unit : uint8_t { kSector, kBank, kAddress };
  Unit unit = Unit::kSector;
  uint32_t lanes = 0, width = 0, banks = 32;
  std::array<uint64_t, 32> offsets{};  // From a multiple of 128 bytes.
};

// Which bytes of a buffer were never written.
struct BufferMap {
  struct Range {
    uint64_t begin = 0, end = 0;
  };
  uint64_t bytes = 0;
  std::vector<Range> unwritten;  // Ascending.
  uint64_t known_bytes = 0;      // Where the list stops, if it was cut short; otherwise equal to `bytes`.
};

struct Picture {
  std::optional<LaneTimeline> timeline;
  std::optional<AccessMap> access;
  std::optional<BufferMap> buffer;
};

}  // namespace warpwise::report
