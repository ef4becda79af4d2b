// What the engine tells its observers of asynchronous operations, and of the barriers in memory that they signal.
//
// The engine does each operation at once, which is one of the timings that a correct program must allow. Whether the
// program could have met another timing is for observers to judge, from these events.
#pragma once

#include <cstdint>
#include <span>

#include "engine/code/kernel.hpp"
#include "engine/code/lanes.hpp"

namespace warpwise::engine {

// The eight bytes of an mbarrier, whose layout PTX leaves to the machine.
struct BarrierState {
  uint64_t phase : 1, expected : 20, pending : 21;
  int64_t bytes_due : 22;
};

// Operations are committed in groups and waited for in order, apart for each of these.
enum class Queue : uint8_t { kCopies, kBulkCopies, kProducts };

// A shared variable of one of the cluster's blocks.
struct SharedPlace {
  uint32_t rank = 0, variable = 0;
};

struct ByteRange {
  uint32_t offset = 0, bytes = 0;
};

struct AsyncEvent {
  enum class Kind : uint8_t {
    // An operation reads, writes or updates `ranges` of `place`. It is complete with the current phase of `barrier`,
    // or if that is 0, with its group in `queue`. A cp.async comes as an Access instead.
    kIssue,
    kCommit,
    kWait,         // For all groups of `queue` but the newest `spared`.
    kTrackCopies,  // The lanes' copies so far are complete with the current phase of `barrier`.
    kProxyFence,
    // Of `barrier`, which lies at `ranges` of `place`. They come before the block's on_arrive, on_phase_end and
    // on_pass.
    kInitialise,
    kArrive,
    kExpect,   // It expects `bytes` more. The lanes may arrive too.
    kDeliver,  // It has received `bytes`.
    kBlocked,
    kPassed,
  };

  Kind kind;
  const Site* site;  // The instruction, or the call that led to it if it has no line of the user's.
  uint32_t warp;
  LaneMask lanes;

  Queue queue = Queue::kCopies;
  uint32_t spared = 0;

  Async operation = Async::kNone;
  AccessKind access = AccessKind::kLoad;
  SharedPlace place;
  std::span<const ByteRange> ranges;
  bool repeats = false;  // It is the same multicast as the issue before, at a further block.

  uint64_t barrier = 0;
  BarrierState state{};  // Afterwards.
  uint32_t bytes = 0;
};

}  // namespace warpwise::engine
