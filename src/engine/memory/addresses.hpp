// How addresses carry their provenance.
//
// The top four bits of a generic address name its window. Each shared variable lies in the middle of a slot of its
// own, and a local address names the array that it came from, so a pointer keeps its bounds wherever it is copied.
//
//   global     0000 ...                 a host or arena address (memory.hpp)
//   parameter  0001 ... offset + bias
//   shared     0010 ... slot:10 offset + bias:22
//   function   0011 ...
//   local      01 object:18 frame:20 frame + offset + bias:24
//
// Triton keeps only the low 32 bits of a local address. Those still say where it points in object 0, the whole stack.
#pragma once

#include <cstdint>

#include "ptx/module.hpp"

namespace warpwise::engine {

inline constexpr uint64_t kParameterWindow = (uint64_t{1} << 60) + (uint64_t{1} << 40);
inline constexpr uint64_t kSharedWindow = uint64_t{2} << 60;
inline constexpr uint64_t kFunctionWindow = uint64_t{3} << 60;

inline constexpr unsigned kSharedSlotBits = 22, kSharedSlots = 1024;
inline constexpr unsigned kDynamicSharedSlot = 1;  // Slot 0 holds the null pointer; static variables follow.
constexpr uint32_t shared_address(unsigned slot) { return (2 * slot + 1) << (kSharedSlotBits - 1); }
// A matrix descriptor keeps only the low bits of an address, so no two variables have the same ones.
inline constexpr uint32_t kTileAddresses = 1 << 18;
// In a cluster, the top of the slot is the peer number: the exclusive or of the owner's rank and the user's.
inline constexpr unsigned kLargestCluster = 16, kSlotsInCluster = kSharedSlots / kLargestCluster, kSharedPeerShift = 28;
constexpr unsigned shared_peer(uint64_t address) { return address >> kSharedPeerShift & (kLargestCluster - 1); }

inline constexpr unsigned kLocalFrameShift = 24, kLocalObjectShift = 44;
inline constexpr uint32_t kLocalObjects = 1 << 18, kLargestStack = 1 << 20;
inline constexpr uint32_t kLocalBias = 1 << (kLocalFrameShift - 1);
inline constexpr uint64_t kLocalWindow = (uint64_t{1} << 62) + kLocalBias;
constexpr uint32_t local_object(uint64_t address) { return address >> kLocalObjectShift & (kLocalObjects - 1); }
constexpr uint32_t local_frame(uint64_t address) { return address >> kLocalFrameShift & (kLargestStack - 1); }
// What must be added to a frame's address to go this far up the stack.
constexpr uint64_t frame_step(uint32_t bytes) { return (uint64_t{bytes} << kLocalFrameShift) + bytes; }
// What must be added to a frame's address to point into one of its objects.
constexpr uint64_t local_offset(uint32_t object, uint32_t offset) {
  return (uint64_t{object} << kLocalObjectShift) + offset;
}

constexpr ptx::Space window_of(uint64_t address) {
  const uint64_t window = address >> 60;
  if (window == 1) return ptx::Space::kParam;
  if (window == 2) return ptx::Space::kShared;
  return window >> 2 == 1 ? ptx::Space::kLocal : ptx::Space::kGlobal;
}

}  // namespace warpwise::engine
