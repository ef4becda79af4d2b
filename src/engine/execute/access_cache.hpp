// What a block remembers of an access, to recognise the next one through the same register.
//
// The lanes of an instruction nearly always lie in the same arrangement as last time, in the same storage, and only the
// arrangement's position moves. One vector comparison and one range test then stand for the whole analysis.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/code/code.hpp"
#include "engine/code/vector.hpp"
#include "engine/execute/events.hpp"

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
    return recognise_[op.at[Op::kCacheKey] & 1](op, warp, lanes, place, width, kind);
  }
  std::span<Access> resolve(const Op& op, Warp& warp, const Request& request);

  // What the last successful call of either made. It is for those who follow a memory op at once and go where it went:
  // the op that moves its rounding errors, and the trace. Both see nothing after `forget_latest`.
  std::span<Access> latest() const { return latest_; }
  void forget_latest() { latest_ = {}; }

 private:
  using Locator = Arrangement* (*)(const Op&, Warp&, LaneMask, uint32_t place, uint32_t width, AccessKind);

  template <class Address>
  static Arrangement* recognise(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width,
                                AccessKind kind);
  template <class Address>
  static Arrangement* learn(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind);
  Arrangement& entry_for(const Op& op) { return entries_[op.at[Op::kCacheKey] / 2 & entry_mask_]; }

  std::array<Locator, 2> recognise_{}, learn_{};  // For narrow and for wide addresses.
  std::span<Access> latest_;                      // In an entry, or in `parts_`.
  std::vector<Arrangement> entries_;              // A power of two of them.
  uint32_t entry_mask_ = entries_.size() - 1;
  uint64_t learned_ = 0;
  std::array<Access, kLanes> parts_;
};

}  // namespace warpwise::engine
