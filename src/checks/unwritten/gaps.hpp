// Finds the bytes of a download that nothing wrote, and tells padding from missing elements.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "checks/suite.hpp"
#include "device/shape.hpp"
#include "report/picture.hpp"

namespace warpwise::checks {

// What is known of the launches that stored to a buffer, or were given it. Of several, the latest that stored.
struct Writer {
  std::string kernel;
  device::Dim3 grid, block;
  report::HostSite site;
  std::vector<uint64_t> arguments;
  bool stored = false;
  bool may_store = true;      // Otherwise no store in the kernel's code can reach the buffer.
  bool steered = false;       // By data or atomics, so that filling the buffer in part may be the point.
  uint32_t widths = 0;        // Of the stores, or-ed together.
  uint32_t scalar_bytes = 0;  // If the kernel's parameter points to a plain number.
  bool structured = false;    // If it points to anything else with a size.

  uint32_t element_bytes() const;
  bool was_given(uint64_t value) const;
};

// Runs of unwritten bytes. Offsets count from the start of the download.
struct Gaps {
  uint64_t bytes = 0, count = 0;
  uint64_t begin = 0, end = 0;
  uint64_t total_bytes = 0;  // Of the download, without the rows' padding.
  // If there are several, all alike: the length of each, and the distance from one to the next.
  uint64_t length = 0, period = 0;
  enum class Shape : uint8_t {
    kOther,
    kInStructs,
    kAfterRows,
    kRaggedRows,  // They differ in length, and each runs to the end of a row.
  } shape = Shape::kOther;
  report::BufferMap map;
};

// The gaps that do not look like padding or, if there are none, those that do. A pitched allocation's is never
// included.
Gaps find_gaps(const Download& download, const Writer& writer);

}  // namespace warpwise::checks
