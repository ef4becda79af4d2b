// What the engine tells its observers: one event per warp instruction.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/code/kernel.hpp"
#include "engine/code/lanes.hpp"
#include "engine/memory/memory.hpp"

namespace warpwise::engine {

struct AsyncEvent;
struct Fault;
class Launch;

// The lanes of one instruction that access one allocation or variable. Lanes that faulted are left out.
struct Access {
  enum class Pattern : uint8_t {
    kUniform,      // All lanes at one address.
    kConsecutive,  // A run of neighbouring lanes, each `width` bytes after the one before.
    kScattered,
  };

  // Lane l touches `width` bytes at `base + offsets[l]` in the storage. The least offset is 0, as are those of lanes
  // that take no part.
  alignas(64) uint32_t offsets[kLanes];
  // Within one observer's life, accesses with the same number here, other than 0, have equal lanes and offsets.
  uint64_t arrangement;
  uint64_t base;
  uint32_t span;  // From `base` to the end of the last byte touched.
  uint32_t width;
  LaneMask lanes;
  // The lanes that are `width` bytes after the lane before them, and those at the same address as it. Each is a hint
  // that may leave lanes out.
  LaneMask follows = 0, repeats = 0;
  Pattern pattern;
  AccessKind kind;
  Space space;   // Never generic. Loads of a kernel's parameters by name are no accesses.
  bool first;    // False for the further events of an instruction whose lanes go to several storages.
  bool changed;  // After an atomic: whether it changed memory.
  uint32_t warp;
  const Site* site;
  const Site* blamed;  // `site`, or the call that led to it if it has no line of the user's.
  Storage* storage;
  Allocation* allocation;  // For global and constant memory.
  uint32_t variable;       // For shared memory: the index in Kernel::shared.
  uint64_t address;        // Of `base` on hardware: a device address, or an offset in the block's shared memory.

  // What a plain store is about to write: `elements` arrays of 32 values, each `value_stride` bytes apart. A value's
  // first width / elements bytes count. `elements` is 0 for any other access.
  const uint8_t* values[8];
  uint8_t elements, value_stride;
  uint8_t peer;  // Not 0 for the shared memory of another block of the cluster (addresses.hpp).
};

// Eight neighbouring lanes, which is one vector of words.
inline constexpr unsigned kOctet = 8;
inline constexpr LaneMask kOctetLeaders = 0x01010101;
// Whether Access::follows or Access::repeats holds for the seven lanes after this one.
constexpr bool begins_octet(LaneMask links, unsigned lane) { return (links >> lane & 0xFE) == 0xFE; }

enum Events : uint32_t {
  kGlobalEvents = 1,  // Constant memory too.
  kSharedEvents = 2,
  kLocalEvents = 4,
  kSyncEvents = 8,
  kDivergenceEvents = 16,
  kStepEvents = 32,  // Slow: for a sample of blocks.
};

// Watches one block at a time, on the thread that runs it, and is then used again for another.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  // Before any block: from now on it watches the blocks of this rank in the clusters whose rank 0 `first` watches. Both
  // come from the same Observer. The blocks of a cluster run on one thread, and begin in order before any of them runs.
  virtual void join_cluster(BlockObserver& /*first*/, uint32_t /*rank*/) {}
  // Returns the Events that it wants from this block.
  virtual uint32_t begin_block(uint64_t block) = 0;
  // With the number of instructions that each warp ran.
  virtual void end_block(std::span<const uint64_t> /*warp_instructions*/) {}

  virtual void before_access(const Access&) {}

  // kSyncEvents
  virtual void after_strong_access(const Access&) {}  // After a load or atomic that is not weak.
  virtual void on_fence(const Site&, uint32_t /*warp*/, LaneMask) {}
  virtual void on_warp_barrier(uint32_t /*warp*/, LaneMask) {}
  virtual void on_block_barrier() {}  // Every thread that has not exited took part.
  virtual void on_async(const AsyncEvent&) {}
  // Any other barrier: whoever passes is ordered after all who arrived. Its number is the same in the whole cluster.
  virtual void on_arrive(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask) {}
  virtual void on_phase_end(uint64_t /*barrier*/) {}
  virtual void on_pass(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask) {}
  // The same for the `.relaxed` forms of mbarrier, which order only together with a fence.
  virtual void on_relaxed_arrive(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask) {}
  virtual void on_relaxed_pass(uint64_t /*barrier*/, uint32_t /*warp*/, LaneMask) {}

  // kDivergenceEvents: the lanes of a branch went both ways.
  virtual void on_divergence(const Site&, uint32_t /*warp*/, LaneMask /*taken*/, LaneMask /*not_taken*/) {}

  // kStepEvents
  virtual void on_step(uint32_t /*basic_block*/, uint32_t /*warp*/, LaneMask) {}
};

// Watches one launch.
class Observer {
 public:
  virtual ~Observer() = default;

  // Called under a lock for each block that is to be in flight beside the others. May return null. The block observers
  // are destroyed one at a time before `finish`, so their destructors can hand over what they gathered.
  virtual std::unique_ptr<BlockObserver> watch(const Launch&) { return nullptr; }
  // Called under the same lock.
  virtual void on_fault(const Launch&, const Fault&) {}
  virtual void finish(const Launch&) {}
};

}  // namespace warpwise::engine
