// What both ways of making an Access share: the memory that an address belongs to, and the lanes' offsets in it.
#pragma once

#include <algorithm>
#include <optional>

#include "engine/code/simd.hpp"
#include "engine/code/vector.hpp"
#include "engine/execute/access.hpp"
#include "engine/execute/grid.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::engine {

inline constexpr uint64_t kReach = uint64_t{1} << 30;  // How far a lane of one Access may be from its first.

// The addresses that one pointer may touch.
struct Bounds {
  Storage* storage = nullptr;  // Null if the address belongs to nothing.
  Target target;
  uint64_t begin = 0;
  uint64_t storage_offset = 0, hardware_address = 0;  // Of `begin`.
  uint8_t peer = 0;                                   // Of shared memory.
};

inline Bounds bounds_of(const SharedMemory::Slot& slot, unsigned number, unsigned peer) {
  return {slot.storage.get(),
          {Space::kShared, nullptr, slot.variable, slot.storage->size()},
          shared_address(number) + slot.tile_address,
          0,
          slot.offset,
          static_cast<uint8_t>(peer)};
}
// For a slot that the block itself lacks.
Bounds find_in_peer(Block& block, unsigned number);

inline Bounds find_bounds(const Op& op, const Warp& warp, Space space, uint64_t& address) {
  Block& block = *warp.block;
  if (space == Space::kGeneric) space = window_of(address);
  if (space == Space::kShared) {
    address = static_cast<uint32_t>(address);
    const unsigned number = address >> kSharedSlotBits;
    const SharedMemory::Slot* slot = block.shared.find(number);
    return slot != nullptr ? bounds_of(*slot, number, 0) : find_in_peer(block, number);
  }
  if (space == Space::kLocal) {
    const uint32_t number = local_object(address), frame = local_frame(address);
    if (number == 0 && block.stack_bytes != 0) {
      const uint64_t bottom = (address >> kLocalFrameShift << kLocalFrameShift) + kLocalBias;
      return {warp.stacks.get(), {space, nullptr, 0, block.stack_bytes}, bottom};
    }
    if (window_of(address) != space || number >= block.code.local_objects.size()) return {nullptr, {space}};
    const LocalObject& object = block.code.local_objects[number];
    const uint64_t offset = frame + object.begin;
    if (offset + object.size > block.stack_bytes) return {nullptr, {space}};
    const uint64_t begin = kLocalWindow + local_offset(number, object.begin) + frame_step(frame);
    return {warp.stacks.get(), {space, nullptr, number, object.size}, begin, offset, offset};
  }
  Grid& grid = *block.grid;
  if (space == Space::kParam) return {&grid.parameters, {space, nullptr, 0, grid.parameters.size()}, kParameterWindow};
  Allocation* allocation = Memory::in_arena(address) ? grid.pointees[op.node->pointer] : nullptr;
  if (allocation == nullptr) allocation = grid.machine.memory().find(address);
  if (allocation == nullptr) return {};
  space = allocation->kind == MemoryKind::kConstant ? Space::kConst : Space::kGlobal;
  return {&allocation->storage, {space, allocation, 0, allocation->size}, allocation->address, 0, allocation->address};
}

inline bool is_read_only(const Bounds& bounds) {
  return bounds.target.space == Space::kConst || bounds.target.space == Space::kParam;
}

inline void describe_access(Access& access, const Op& op, const Warp& warp, const Bounds& bounds, LaneMask lanes,
                            uint32_t width, AccessKind kind) {
  access.arrangement = 0;
  access.width = width;
  access.lanes = lanes;
  access.kind = kind;
  access.space = bounds.target.space;
  access.first = true;
  access.warp = warp.index;
  access.site = op.site;
  access.blamed = warp.blame(op.site, lanes);
  access.storage = bounds.storage;
  access.allocation = const_cast<Allocation*>(bounds.target.allocation);
  access.variable = bounds.target.variable;
  access.elements = 0;
  access.peer = bounds.peer;
}

// Given offsets from some common point, in the chosen lanes and zero elsewhere: makes the least of them zero, and
// returns what it was.
inline int32_t rebase(Access& access) {
  const LaneMask lanes = access.lanes;
  const uint32_t first = first_lane(lanes), width = access.width, origin = access.offsets[first];
  uint32_t varies = 0, breaks_run = 0;
  for_all_lanes([&](unsigned lane) {
    const uint32_t filter = lane_filter<uint32_t>(lanes, lane), offset = (access.offsets[lane] - origin) & filter;
    access.offsets[lane] = offset;
    varies |= offset;
    breaks_run |= (offset ^ (lane - first) * width) & filter;
  });
  const LaneMask run = lanes >> first, linked = lanes & lanes << 1;
  if (varies == 0 || (breaks_run == 0 && (run & (run + 1)) == 0)) {
    access.pattern = varies == 0 ? Access::Pattern::kUniform : Access::Pattern::kConsecutive;
    access.span = varies == 0 ? width : width * std::popcount(lanes);
    access.follows = varies == 0 ? 0 : linked;
    access.repeats = varies == 0 ? linked : 0;
    return static_cast<int32_t>(origin);
  }
  int32_t least = 0, most = 0;
  for_all_lanes([&](unsigned lane) {
    least = std::min(least, static_cast<int32_t>(access.offsets[lane]));
    most = std::max(most, static_cast<int32_t>(access.offsets[lane]));
  });
  if (least != 0)
    for_all_lanes([&](unsigned lane) { access.offsets[lane] -= least & lane_filter<uint32_t>(lanes, lane); });
  simd::Integers follows{}, repeats{}, earlier{};
  for (unsigned lane = 0; lane < kLanes; lane += simd::kWidth) {
    const auto own = simd::load<simd::Integers>(access.offsets + lane);
    const auto bits = simd::load<simd::Integers>(&kLaneBits<uint32_t>[lane]);
    const simd::Integers step = own - __builtin_shufflevector(earlier, own, 7, 8, 9, 10, 11, 12, 13, 14);
    follows |= (step == static_cast<int32_t>(width)) & bits;
    repeats |= (step == 0) & bits;
    earlier = own;
  }
  access.follows = simd::joined_bits(follows) & linked;
  access.repeats = simd::joined_bits(repeats) & linked;
  access.pattern = Access::Pattern::kScattered;
  access.span = static_cast<uint32_t>(most) - least + width;
  return static_cast<int32_t>(origin) + least;
}

std::optional<FaultKind> find_fault(const Bounds& bounds, uint64_t address, const Request& request);
DeviceError hardware_error(const Fault& fault, const Bounds& bounds, const Block& block);
// Also gives the launch the error that hardware would.
void report_faults(const Op& op, Warp& warp, const Request& request, LaneMask faulty);

}  // namespace warpwise::engine
