// Something that some lanes did which has no defined result. The engine goes on as best it can.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/code/kernel.hpp"
#include "engine/code/lanes.hpp"
#include "engine/memory/memory.hpp"

namespace warpwise::engine {

enum class FaultKind : uint8_t {
  kOutOfBounds,
  kMisaligned,
  kUseAfterFree,
  kHostPointer,
  kWildPointer,  // Null, or into nothing at all.
  kReadOnly,
  kBadFree,
  kBadCall,
  kBadTexture,
  kOutsideSurface,
  kBadOperands,
  kStackOverflow,
  kUnsetBranch,
  kUnsetAddress,
  kUnsetPrinted,
  kBarrierSkipped,       // Threads went round it and on with the kernel.
  kReturnBeforeBarrier,  // Threads had exited.
  kBarrierMismatch,      // Threads arrived at `other`.
  kLaneNotInMask,
  kMaskNotMet,   // The `missing` lanes wait elsewhere.
  kMaskSkipped,  // The `missing` lanes went round it and on with the kernel.
  kHang,
  kAssert,
  kTrap,
  // Of half, bfloat16 and fp8 values, and of tensor cores. `significand_bits` tells the type.
  kNarrowOverflow,
  kNarrowNan,
  kSumStalls,  // A running sum has become too large for its terms to change it.
};

// The allocation or variable that an address belongs to.
struct Target {
  Space space = Space::kGlobal;
  const Allocation* allocation = nullptr;
  uint32_t variable = 0;  // Index of a shared variable or a local object.
  uint64_t size = 0;

  bool operator==(const Target&) const = default;
};

struct Fault {
  FaultKind kind;
  const Site* site = nullptr;  // The instruction, or the call that led to it if it has no line of the user's.
  uint64_t block = 0;
  uint32_t warp = 0;
  LaneMask lanes = 0;

  // Of an access, for the first of the lanes.
  AccessKind access = AccessKind::kLoad;
  uint32_t width = 0;
  uint64_t address = 0;
  Target target;
  int64_t offset = 0;  // From the start of the target.

  OriginId origin = 0;             // Of unset bits.
  const Site* other = nullptr;     // The barrier at which the other threads wait.
  LaneMask mask = 0, missing = 0;  // Of a collective.
  uint32_t absent_threads = 0;     // From a barrier.
  const char* reason = nullptr;    // Of kBadOperands. It completes "this instruction".
  uint32_t call_depth = 0;         // Of kStackOverflow.
  uint64_t handle = 0;             // Of kBadTexture.
  std::string condition;           // Of kAssert.
  uint8_t significand_bits = 0;
};

// "a 1024-byte buffer", "shared array `tile` (1024 bytes)"
std::string describe(const Target& target, const Kernel& kernel);
std::string describe(const Allocation& allocation);
// "block (1,0,0), thread (3,0,0)"
std::string describe_thread(const class Launch& launch, uint64_t block, uint32_t thread);
// The user's lines for an instruction, innermost first, or failing those the line of the launch.
std::vector<report::Location> locate(const class Launch& launch, const Site& site);
std::optional<report::Location> innermost_line(const class Launch& launch, const Site& site);

}  // namespace warpwise::engine
