// A warp's registers, and the values that pass between them and memory, each with its unset bits.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "engine/code/code.hpp"
#include "engine/memory/storage.hpp"

namespace warpwise::engine {

// Which bits of a value nothing has set, and how that came about.
struct Unset {
  uint64_t bits = 0;
  OriginId origin = 0;
  bool operator==(const Unset&) const = default;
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

inline Value Datum::get(unsigned offset, unsigned count) const {
  Value value;
  std::memcpy(&value.bits, bytes.data() + offset, count);
  std::memcpy(&value.unset.bits, unset.data() + offset, count);
  if (value.unset.bits != 0) value.unset.origin = origins[(offset + std::countr_zero(value.unset.bits) / 8) / 4];
  return value;
}

inline void Datum::put(unsigned offset, unsigned count, const Value& value) {
  std::memcpy(bytes.data() + offset, &value.bits, count);
  std::memcpy(unset.data() + offset, &value.unset.bits, count);
  if (value.unset.bits != 0) origins[offset / 4] = origins[(offset + count - 1) / 4] = value.unset.origin;
}

// The definedness of a warp's registers. In a correct program it is nearly always empty, and then costs nothing.
class UnsetRegisters {
 public:
  void reset(uint32_t shadows);
  bool any() const { return spoiled_ != 0; }
  // If not, all the node's operands are set.
  bool may_concern(const Node& node) const { return __builtin_expect(any(), false) && (spoiled_ & node.shadows) != 0; }
  LaneMask lanes(const Register& reg) const { return any() ? lanes_[reg.shadow] : 0; }
  Unset get(const Register& reg, unsigned lane) const;
  bool is_uniform(const Register& reg, LaneMask lanes) const;  // Whether these lanes all have the same shadow.
  void set(const Register& reg, unsigned lane, Unset unset);
  void clear(const Register& reg, LaneMask lanes);
  void fill(const Register& reg, LaneMask lanes, Unset unset);
  void copy(const Register& to, const Register& from, LaneMask lanes);

 private:
  std::array<Unset, kLanes>& spoil(const Register& reg, LaneMask lanes);

  uint64_t spoiled_ = 0;                // The `shadow_bit`s of the `lanes_` that are not empty,
  std::array<uint32_t, 64> sharers_{};  // and how many have each bit.
  std::vector<LaneMask> lanes_;
  std::vector<std::unique_ptr<std::array<Unset, kLanes>>> values_;
};

struct Registers {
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

  uint8_t* banks[2] = {};  // Its own registers; and the block's, less the 1 that their places have added.
  const Code* code = nullptr;
  UnsetRegisters unset;
};

}  // namespace warpwise::engine
