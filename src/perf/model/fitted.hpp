// The constants of the time model that no single measurement gives. They are fitted together to times on an H100, as
// docs/performance.md describes, and are taken to hold for every card.
#pragma once

namespace warpwise::perf::fitted {

// The exponents of the norms that combine times. The larger one is, the better they overlap.
inline constexpr double kPipeNorm = 6.7;    // Issue slots and the arithmetic units.
inline constexpr double kUnitNorm = 7.5;    // Those, L1 with shared memory, constants and textures.
inline constexpr double kDeviceNorm = 3.9;  // Multiprocessors, L2, memory and atomics.
inline constexpr double kOwnNorm = 1.6;  // A warp's own instructions, and its turns behind the warps in step with it.
inline constexpr double kLatencyNorm = 1.6;  // The work, and the waiting for memory.
inline constexpr double kStallNorm = 2.1;    // The same, where warps wait for instructions and not for memory.
inline constexpr double kStartNorm = 15;     // All of that, and the starting of blocks.

inline constexpr double kInStep = 0.4;  // How far a block's warps move in step without barriers. With them it is 1.
inline constexpr double kFirstRound =
    0.14;  // How far the resources take turns while all warps are in their first step.
inline constexpr double kStragglers = 0.011;  // What each doubling of a block's warps adds to its waits for memory.

// Instructions.
inline constexpr double kBranchCycles = 5.8;        // Beyond the stall that the instruction names.
inline constexpr double kFetchCycles = 3.1;         // For each instruction, the first time that a launch runs it.
inline constexpr double kWideMultiplyPasses = 3.6;  // For a product's high half, or all 64 bits.

// L1.
inline constexpr double kReplayCycles = 1.29;      // What each further wavefront adds to a request's latency.
inline constexpr double kConflictQueue = 0.8;      // How much of that, before a barrier, each other block adds.
inline constexpr double kRequestCycles = 0.074;    // What a request to global memory costs beyond its wavefronts,
inline constexpr double kFillCycles = 0.37;        // and each sector that goes to or comes from L2.
inline constexpr double kStoreLineCycles = 1.8;    // The least for each line that a store touches.
inline constexpr double kConstantMissCost = 1.25;  // What a miss of the first constant cache adds, in hits.

// Repeated launches run from L2 up to the first share of its size, and wholly from memory above the second.
inline constexpr double kL2Keeps = 0.47;
inline constexpr double kL2Spills = 0.86;
inline constexpr double kStoreSlices = 54;   // The parts of L2, each with its share of the rate of stores.
inline constexpr double kStoreTime = 1.1;    // Of stores to L2, over those of a tight loop.
inline constexpr double kLineRate = 1.4;     // Of loads of single words from L2, likewise.
inline constexpr double kMemoryRate = 1.08;  // Of memory alone, over that of a whole copy.
inline constexpr double kSliceAtomic = 0.8;  // An atomic on a neighbouring sector, over one on the same.

// Bulk copies and wgmma, fitted to the times of products.cu.
inline constexpr double kPipelineNorm = 8;           // Their resources, and those with the warps' own work.
inline constexpr double kWarpgroupPassShare = 0.55;  // The time of a wgmma, over that of the same products by mma.
inline constexpr double kBulkCopyTrips = 5.4;        // From a stage's release to its first bytes, in latencies of L2.
inline constexpr double kBulkL2Rate = 1.15;          // Of bulk loads from L2, over that of a tight loop of loads.

// A float atomic on shared memory is a loop around a compare-and-swap. These are for each further trip.
inline constexpr double kRetryWavefronts = 14;
inline constexpr double kRetryCycles = 77;
inline constexpr double kRetryCrowding = 0.7;  // What each other warp of the block adds to those.

// Trips to L2 for which a thread holds up the others: in a loop around a compare-and-swap, and under a lock.
inline constexpr double kUpdateTrips = 1.8;
inline constexpr double kLockTrips = 7.2;

}  // namespace warpwise::perf::fitted
