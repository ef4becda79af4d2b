// What a launch did, as far as its speed depends on it. Nothing here depends on the number of engine threads.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "engine/execute/events.hpp"
#include "perf/passes.hpp"
#include "perf/reuse.hpp"
#include "report/picture.hpp"

namespace warpwise::perf {

// How an instruction's address moves in the middle block of the grid, from the first request that it makes there.
struct Strides {
  uint64_t address = 0;  // Of that request's first lane.
  uint32_t thread = 0;   // The thread of that lane.
  // In bytes. Each is empty if the block never took such a step.
  std::optional<int64_t> x, y;  // To the thread with the next threadIdx.x, and with the next threadIdx.y.
  std::optional<int64_t> trip;  // To the same thread's next request.
  bool is_even = false;         // All lanes in that row of the block are `x` apart.
  bool lanes_pair_up = false;   // Neighbouring lanes share addresses, two by two.
};

// All requests of one instruction to one kind of memory. Those to local memory are only of the followed blocks.
struct Traffic {
  const engine::Site* site = nullptr;
  engine::Space space = engine::Space::kGlobal;
  engine::AccessKind kind = engine::AccessKind::kLoad;
  uint32_t width = 0;

  uint64_t requests = 0, scattered_requests = 0;
  PassCounts<uint64_t> passes;

  std::optional<Strides> strides;
  uint32_t variable = 0;  // Of shared memory: the index in Kernel::shared.

  // Of global memory. The addresses also of constant memory.
  engine::MemoryKind memory_kind = engine::MemoryKind::kDevice;
  uint64_t allocation = 0;  // The serial of the earliest one that it touched.
  uint64_t first_address = std::numeric_limits<uint64_t>::max(), end_address = 0;
  uint64_t largest_allocation_bytes = 0;
  uint64_t spans = 0;  // From the first to the last byte of each scattered request, summed.
  Reuse reuse;
  uint64_t bits_ever_set = 0, bits_ever_clear = 0;  // In the addresses of atomics, in the followed blocks.

  // Of a bulk load in the middle block: the places that it filled, and the blocks that each copy went to.
  uint32_t stages = 0;
  double receivers = 1;

  bool is_bulk() const {
    return is_global() && (site->async == engine::Async::kBulkCopy || site->async == engine::Async::kTensorCopy);
  }
  bool is_global() const { return space == engine::Space::kGlobal; }
  bool is_shared() const { return space == engine::Space::kShared; }
  bool is_local() const { return space == engine::Space::kLocal; }
  bool is_load() const { return kind == engine::AccessKind::kLoad; }
  bool is_atomic() const { return kind == engine::AccessKind::kAtomic; }
};

// How evenly the instructions fell on blocks and warps.
struct Balance {
  uint64_t instructions = 0;
  uint64_t heaviest_block = 0, heaviest_warp = 0;
  uint64_t heaviest_warps = 0;  // Of each block, summed.
};

// The request of an instruction that took the most passes.
struct WorstRequest {
  uint32_t passes = 0;
  report::AccessMap map;
};

struct Observations {
  std::vector<Traffic> traffic;         // In the order of the sites.
  std::map<uint32_t, uint64_t> splits;  // How often the branch that ends a basic block sent lanes both ways.
  Balance balance;

  // Only when a page will be drawn.
  std::map<uint32_t, WorstRequest> worst_requests;  // By site.
  std::optional<report::LaneTimeline> timeline;     // Of the followed warp that left most lanes idle.
};

}  // namespace warpwise::perf
