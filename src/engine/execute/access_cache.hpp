// What a block remembers of an access, to recognise the next one through the same register.
//
// The lanes of an instruction nearly always lie in the same arrangement as last time, in the same storage, and only the
// arrangement's position moves. One vector comparison and one range test then stand for the whole analysis.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/code/code.hpp"
#include "engine/code/vector.hpp"
#include "engine/execute/events.hpp"
#include "engine/execute/warp.hpp"

namespace warpwise::engine {

struct Request;

// How the lanes of an access lie, relative to the first of them.
struct Arrangement {
  Access access;
  uint32_t key = 0;  // 0 while it holds nothing that can be used again.
  // For an address `a` in the first lane, `a - zero` is the offset in the object, and may not exceed `limit`.
  uint64_t zero = 0, limit = 0;
  uint64_t storage_offset = 0, hardware_address = 0;  // Of the object.

  // Words that are scattered, but such that each eight lanes read within 32 bytes, take a load and a permutation.
  static constexpr unsigned kWindowLanes = 8;
  enum class Windows : uint8_t { kUntried, kUnfit, kFit } windows = Windows::kUnfit;
  uint32_t window_offsets[kLanes / kWindowLanes];
  alignas(64) uint32_t window_words[kLanes];

  alignas(64) uint64_t distances[kLanes];  // From the first lane's address, in cells of the address's size.
};

// For an access whose `arrangement` is not 0.
inline const Arrangement& arrangement_of(const Access& access) {
  return *reinterpret_cast<const Arrangement*>(&access);
}

// For an arrangement whose windows fit. `from` is the access's base, in its storage or in a plane beside it.
inline void gather_by_windows(const Arrangement& arrangement, const void* from, void* to) {
  using Window = uint32_t __attribute__((vector_size(4 * Arrangement::kWindowLanes), aligned(4)));
  for (unsigned window = 0; window < kLanes / Arrangement::kWindowLanes; ++window) {
    const Window words =
        *reinterpret_cast<const Window*>(static_cast<const uint8_t*>(from) + arrangement.window_offsets[window]);
    const Window order = reinterpret_cast<const Window*>(arrangement.window_words)[window];
#ifdef __clang__
    static_cast<Window*>(to)[window] = __builtin_shufflevector(words, order);
#else
    static_cast<Window*>(to)[window] = __builtin_shuffle(words, order);
#endif
  }
}

class AccessCache {
 public:
  explicit AccessCache(const Code& code);
  void begin_launch(VectorPath path);

  // The fast way and the general way to make an instruction's Accesses. See access.hpp.
  Arrangement* locate(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind) {
    const uint32_t key = op.at[Op::kCacheKey];
    Arrangement& arrangement = entry_for(op);
    const bool known = arrangement.key == key && arrangement.access.lanes == lanes &&
                       (key % 2 != 0 ? move_to<uint64_t>(arrangement, op, warp, place, width)
                                     : move_to<uint32_t>(arrangement, op, warp, place, width));
    if (!known) [[unlikely]]
      return learn_[key % 2](op, warp, lanes, place, width, kind);
    Access& access = arrangement.access;
    access.warp = warp.index;
    access.site = access.blamed = op.site;
    if (warp.depth != 0) access.blamed = warp.blame(op.site, lanes);
    if (access.space == Space::kLocal) access.storage = warp.stacks.get();
    if (arrangement.windows == Arrangement::Windows::kUntried) fit_windows(arrangement);
    latest_ = {&access, 1};
    return &arrangement;
  }
  std::span<Access> resolve(const Op& op, Warp& warp, const Request& request);

  // What the last successful call of either made. It is for those who follow a memory op at once and go where it went:
  // the op that moves its rounding errors, and the trace. Both see nothing after `forget_latest`.
  std::span<Access> latest() const { return latest_; }
  void forget_latest() { latest_ = {}; }

 private:
  using Locator = Arrangement* (*)(const Op&, Warp&, LaneMask, uint32_t place, uint32_t width, AccessKind);

  // Moves the arrangement to the addresses in the register, if they lie as it does and within its object.
  template <class Address>
  static bool move_to(Arrangement& arrangement, const Op& op, const Warp& warp, uint32_t place, uint32_t width);
  static void fit_windows(Arrangement& arrangement);
  template <class Address>
  static Arrangement* learn(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind);
  Arrangement& entry_for(const Op& op) { return entries_[op.at[Op::kCacheKey] / 2 & entry_mask_]; }

  std::array<Locator, 2> learn_{};    // For narrow and for wide addresses.
  std::span<Access> latest_;          // In an entry, or in `parts_`.
  std::vector<Arrangement> entries_;  // A power of two of them.
  uint32_t entry_mask_ = entries_.size() - 1;
  uint64_t learned_ = 0;
  std::array<Access, kLanes> parts_;
};

template <class Address>
inline bool AccessCache::move_to(Arrangement& arrangement, const Op& op, const Warp& warp, uint32_t place,
                                 uint32_t width) {
  Access& access = arrangement.access;
  const LaneMask lanes = access.lanes;
  const Address *addresses = warp.cells<Address>(place), *distances = reinterpret_cast<Address*>(arrangement.distances);
  Address first = 0, differs = 0;
  if (lanes == kAllLanes) {
    first = addresses[0];
    for_all_lanes([&](unsigned lane) { differs |= (addresses[lane] - first) ^ distances[lane]; });
  } else {
    first = addresses[first_lane(lanes)];
    for_all_lanes([&](unsigned lane) {
      differs |= ((addresses[lane] - first) & lane_filter<Address>(lanes, lane)) ^ distances[lane];
    });
  }
  const Address address = first + op.displacement, offset = address - arrangement.zero;
  if ((differs | (address & (width - 1))) != 0 || offset > arrangement.limit) return false;
  const uint64_t before = std::exchange(access.base, arrangement.storage_offset + offset);
  access.address = arrangement.hardware_address + offset;
  // One warp runs all the trips of a loop that strides over the grid, and the processor does not follow such strides.
  if (sizeof(Address) == 8) {
    const uint64_t ahead =
        reinterpret_cast<uint64_t>(access.storage->bytes()) + access.base + 3 * (access.base - before);
    __builtin_prefetch(reinterpret_cast<const void*>(ahead));
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + 64));
  }
  return true;
}

}  // namespace warpwise::engine
