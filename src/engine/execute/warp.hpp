// The state of 32 threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/execute/detours.hpp"
#include "engine/memory/storage.hpp"
#include "engine/shadow/registers.hpp"

namespace warpwise::engine {

// Lanes that are at the same point of the program.
struct Group {
  enum class State : uint8_t { kReady, kDeferred, kAtBarrier, kAtCollective };
  uint32_t step = 0;
  LaneMask lanes = 0;
  uint32_t depth = 0;  // Of calls.
  State state = State::kReady;
  uint8_t barrier = 0;
};

struct Warp : Registers {
  // Whether lanes of this warp, before they exited, ran code that follows the step and is no part of a loop around it.
  bool went_round(const Kernel& kernel, uint32_t step) const;
  // The site itself, or the innermost call that has a line of the user's.
  const Site* blame(const Site* site, LaneMask lanes) const {
    return site->has_user_line || depth == 0 ? site : blame_caller(site, first_lane(lanes));
  }
  const Site* blame_caller(const Site* site, unsigned lane) const;
  void add(const Group& group) { groups[group_count++] = group; }

  Block* block = nullptr;
  uint32_t index = 0;
  LaneMask present = 0, live = 0;
  uint32_t depth = 0;  // Of the group that is running.
  uint32_t group_count = 0;
  uint64_t instructions = 0;
  LaneMask traced = 0;
  bool moves_shadows = false;  // A handler is being run on shadows in place of values.

  // The latest store, and the lanes that exited with it as their last act: they did not merely return early.
  uint32_t store_step = 0, exit_store_step = 0;
  LaneMask store_lanes = 0, exit_store_lanes = 0;

  uint32_t idle_trips = 0, long_slices = 0, unset_branches = 0;
  uint64_t effects_seen = 0;
  LaneMask unset_addresses = 0;  // Of the op that is running. A fault of these lanes is only a consequence.
  std::vector<Detour> detours;
  uint64_t clock_reads = 0, waited_ticks = 0;
  const Site* lossy_site = nullptr;  // Where a value last lost most of its digits...
  OriginId lossy_origin = 0;         // ...or failing that, where the values that it loaded did.
  uint32_t lossy_weight = 0;         // How much the loss at that site counts against a later one.
  const Site *overflow_site = nullptr, *nan_site = nullptr;  // Where a float last became infinite, and a NaN.
  uint8_t narrow_faults = 0;  // A bit for each kind, from FaultKind::kNarrowOverflow on, that it has reported.

  std::array<Group, kLanes> groups;

  struct Call {
    uint32_t step, routine;
    uint32_t hardware_bytes;  // The least that a GPU's stack holds for the recursive calls up to this one.
  };
  std::array<std::vector<Call>, kLanes> calls;
  std::array<std::vector<Value>, kLanes> saved;
  std::unique_ptr<Storage> stacks;  // Lane after lane.
};

}  // namespace warpwise::engine
