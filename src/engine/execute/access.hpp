// Turns the addresses of a memory instruction into Accesses, reporting and leaving out the lanes that fault.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/execute/block.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::engine {

// The fast way, for lanes that all lie soundly in one storage, with their addresses in the register at `place`.
// Returns null, having reported nothing, in any other case.
inline Arrangement* locate(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind) {
  return warp.block->accesses.locate(op, warp, lanes, place, width, kind);
}

// The general way.
struct Request {
  AccessKind kind = AccessKind::kLoad;
  Space space = Space::kGeneric;
  uint32_t width = 0;  // A power of two, 16 at most.
  LaneMask lanes = 0;
  std::array<uint64_t, kLanes> addresses;
};
// For the address that is the node's first input.
Request request_of(const Op& op, const Warp& warp, LaneMask lanes, AccessKind kind, uint32_t width);
inline std::span<Access> resolve(const Op& op, Warp& warp, const Request& request) {
  return warp.block->accesses.resolve(op, warp, request);
}

inline void announce(const Block& block, const Access& access) {
  if (access.space == Space::kParam) return;
  const auto& observers = access.space == Space::kShared  ? block.shared_observers
                          : access.space == Space::kLocal ? block.local_observers
                                                          : block.global_observers;
  for (BlockObserver* observer : observers) observer->before_access(access);
}

inline void announce_done(Block& block, const Access& access) {
  if (access.site->order != Order::kWeak && access.space != Space::kLocal && access.space != Space::kParam) {
    block.notify_sync(&BlockObserver::after_strong_access, access);
  }
}

// Whether no other thread can be at the access's storage.
inline bool is_exclusive(const Block& block, const Access& access) {
  return access.space != Space::kGlobal || (block.runs_alone && !access.allocation->host_visible());
}

// Whether every byte of the access is set. May say no for bytes that are, if they straddle the storage's prefix.
bool is_set_beyond_prefix(const Access& access);
inline bool is_set(const Access& access) {
  return access.base + access.span <= access.storage->set_prefix() || is_set_beyond_prefix(access);
}
// For any change of memory: clears the rounding errors there, and tells the scheduler.
void note_store(const Op& op, Warp& warp, const Access& access);
// The same, before a store of values that are wholly set.
void prepare_store(const Op& op, Warp& warp, const Access& access);

// Whole accesses with every check, each lane's in one piece. A lane that faults loads zeros.
void load_data(const Op& op, Warp& warp, const Request& request, Data& data);
// `registers`, if any, are those that the data came from.
void store_data(const Op& op, Warp& warp, const Request& request, const Data& data,
                std::span<const Reg> registers = {});
// One lane's part of an access, with no event.
Datum read_datum(const Op& op, const Warp& warp, const Access& access, unsigned lane);
void write_datum(const Access& access, unsigned lane, const Datum& datum);

// Shows a store's observers the values that it will write.
inline void attach_values(Access& access, const Warp& warp, const uint32_t* places, size_t count, bool wide) {
  access.elements = count;
  access.value_stride = wide ? 8 : 4;
  for (size_t at = 0; at < count; ++at) access.values[at] = warp.cells<uint8_t>(places[at]);
}

}  // namespace warpwise::engine
