// The state of 32 threads.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/code.hpp"
#include "engine/storage.hpp"

namespace warpwise::engine {

// Which bits of a value nothing has set, and how that came about.
struct Unset {
  uint64_t bits = 0;
  OriginId origin = 0;
};

// One lane of a register, with its shadow.
struct Value {
  uint64_t bits = 0;
  Unset unset;
};

// The bytes of one lane's access, with their shadows.
struct Datum {
  alignas(16) std::array<uint8_t, 16> bytes{};
  std::array<uint8_t, 16> unset{};
  std::array<OriginId, 4> origins{};

  Value get(unsigned offset, unsigned count) const;
  void put(unsigned offset, unsigned count, const Value& value);
};
using Data = std::array<Datum, kLanes>;

// The definedness of a warp's registers. In a correct program it is nearly always empty, and then costs nothing.
class UnsetRegisters {
 public:
  void reset(uint32_t shadows);
  bool any() const { return spoiled_ != 0; }
  LaneMask lanes(const Register& reg) const { return any() ? lanes_[reg.shadow] : 0; }
  Unset get(const Register& reg, unsigned lane) const;
  void set(const Register& reg, unsigned lane, Unset unset);
  void clear(const Register& reg, LaneMask lanes);

 private:
  uint32_t spoiled_ = 0;  // How many of `lanes_` are not empty.
  std::vector<LaneMask> lanes_;
  std::vector<std::unique_ptr<std::array<Unset, kLanes>>> values_;
};

// Lanes that are at the same point of the program.
struct Group {
  enum class State : uint8_t { kReady, kDeferred, kAtBarrier, kAtCollective };
  uint32_t step = 0;
  LaneMask lanes = 0;
  uint32_t depth = 0;  // Of calls.
  State state = State::kReady;
  uint8_t barrier = 0;
};

// A cp.async that has not been waited for.
struct PendingCopy {
  const Op* op;
  LaneMask lanes;
  std::array<uint64_t, kLanes> to;
  std::array<uint32_t, kLanes> group;
  std::unique_ptr<Data> data;
};

struct Warp {
  template <class T>
  T* cells(uint32_t place) const {
    return static_cast<T*>(__builtin_assume_aligned(banks[place & 1] + place, 64));
  }
  LaneMask& predicate(uint32_t place) const { return *reinterpret_cast<LaneMask*>(banks[place & 1] + place); }

  // One lane at a time, for what is rare. `write` leaves the shadow alone.
  uint64_t read_at(uint32_t place, unsigned bits, unsigned lane) const {
    if (bits == 1) return predicate(place) >> lane & 1;
    return bits > 32 ? cells<uint64_t>(place)[lane] : cells<uint32_t>(place)[lane] & ~0U >> (32 - bits);
  }
  void write_at(uint32_t place, unsigned bits, unsigned lane, uint64_t value) {
    if (bits == 1) {
      predicate(place) = (predicate(place) & ~lane_bit(lane)) | (value & 1) << lane;
    } else if (bits > 32) {
      cells<uint64_t>(place)[lane] = value;
    } else {
      cells<uint32_t>(place)[lane] = value;
    }
  }
  uint64_t read(Reg reg, unsigned lane) const {
    return read_at(code->registers[reg].place, code->registers[reg].bits, lane);
  }
  void write(Reg reg, unsigned lane, uint64_t value) {
    write_at(code->registers[reg].place, code->registers[reg].bits, lane, value);
  }
  Value get(Reg reg, unsigned lane) const;
  void put(Reg reg, unsigned lane, const Value& value);
  LaneMask unset_lanes(Reg reg) const { return unset.lanes(code->registers[reg]); }

  // The site itself, or the innermost call that has a line of the user's.
  const Site* blame(const Site* site, LaneMask lanes) const {
    return site->has_user_line || depth == 0 ? site : blame_caller(site, first_lane(lanes));
  }
  const Site* blame_caller(const Site* site, unsigned lane) const;
  void add(const Group& group) { groups[group_count++] = group; }

  uint8_t* banks[2] = {};  // Its own registers; and the block's, less the 1 that their places have added.
  Block* block = nullptr;
  const Code* code = nullptr;
  uint32_t index = 0;
  LaneMask present = 0, live = 0;
  uint32_t depth = 0;  // Of the group that is running.
  uint32_t group_count = 0;
  uint64_t instructions = 0;
  UnsetRegisters unset;
  LaneMask traced = 0;

  // The latest store, and the lanes that exited with it as their last act: they did not merely return early.
  uint32_t store_step = 0, exit_store_step = 0;
  LaneMask store_lanes = 0, exit_store_lanes = 0;

  uint32_t idle_trips = 0, long_slices = 0, unset_branches = 0;
  uint64_t effects_seen = 0;
  uint64_t clock_reads = 0, waited_ticks = 0;
  const Site* lossy_site = nullptr;  // Where a value last lost most of its digits...
  OriginId lossy_origin = 0;         // ...or failing that, where the values that it loaded did.

  std::array<Group, kLanes> groups;

  struct Call {
    uint32_t step, routine;
  };
  std::array<std::vector<Call>, kLanes> calls;
  std::array<std::vector<Value>, kLanes> saved;
  std::unique_ptr<Storage> stacks;  // Lane after lane.
  std::vector<PendingCopy> pending_copies;
  std::array<uint32_t, kLanes> committed_groups{};
};

}  // namespace warpwise::engine
