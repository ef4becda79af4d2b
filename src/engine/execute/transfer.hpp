// Runs of bytes that one thread has the hardware move for it: finding them, moving them, and telling the observers.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/execute/async_event.hpp"
#include "engine/execute/bounds.hpp"

namespace warpwise::engine {

inline constexpr uint32_t kChunkBytes = 16;  // The unit of bulk copies, of swizzles and of matrices in shared memory.

// A place in an allocation or a variable.
struct Cursor {
  Bounds bounds;
  uint64_t offset = 0;

  uint8_t* bytes() const { return bounds.storage->bytes() + bounds.storage_offset + offset; }
  uint64_t address() const { return bounds.begin + offset; }
  uint64_t room() const { return bounds.target.size - offset; }
  Cursor operator+(uint64_t distance) const { return {bounds, offset + distance}; }
};

// How the elements of a reduction are combined with those in memory.
struct Reduction {
  Scalar meaning = nullptr;  // Null for a plain copy.
  uint32_t element_bytes = 0;
  Space like = Space::kShared;  // The space whose atomics treat subnormals and NaNs as it does.
};

// The work of one instruction for some lanes of a warp, which all ask for the same.
class Transfer {
 public:
  Transfer(const Op& op, Warp& warp, LaneMask lanes) : op(op), warp(warp), lanes(lanes) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { flush(); }

  // Null after reporting a fault.
  std::optional<Cursor> find(Space space, uint64_t address, uint64_t bytes, uint32_t alignment, AccessKind kind) const;
  // The same, for bytes that must belong to a known object.
  std::optional<Cursor> find_within(const Bounds& bounds, uint64_t address, uint64_t bytes, uint32_t alignment,
                                    AccessKind kind) const;
  // Reports operands that the hardware rejects. `why` completes "this instruction".
  void reject(const char* why) const;

  // Observers see global bytes as the accesses of a whole warp, in chunks. Call it before they are moved.
  void announce_global(const Cursor& at, uint64_t bytes, AccessKind kind);
  // Announces what is still gathered, as the destructor does.
  void flush();
  void announce_shared(const Bounds& bounds, std::span<const ByteRange> ranges, AccessKind kind,
                       uint64_t barrier = 0) const;
  // One with the instruction, the lanes and the variable filled in.
  AsyncEvent event(AsyncEvent::Kind kind, const Bounds& bounds) const;

  // These keep the shadows right.
  void move(const Cursor& to, const Cursor& from, uint32_t bytes, const Reduction& reduction = {}) const;
  void write(const Cursor& to, const void* from, uint32_t bytes) const;
  // Of up to eight bytes. Its bits are 0 if they are all set.
  Unset unset_at(const Cursor& at, uint32_t bytes) const;

  const Op& op;
  Warp& warp;
  const LaneMask lanes;
  bool repeats = false;  // A multicast is at a further block, for which global memory is not read again.

 private:
  void gather(const Cursor& at, uint32_t width, AccessKind kind);
  void reduce(const Cursor& to, const Cursor& from, uint32_t bytes, const Reduction& reduction) const;

  Access gathered_;
  unsigned gathered_lanes_ = 0;
};

// An event of the instruction's, with nothing more to say.
AsyncEvent event_of(AsyncEvent::Kind kind, const Op& op, const Warp& warp, LaneMask lanes);
inline void announce(Block& block, const AsyncEvent& event) { block.notify_sync(&BlockObserver::on_async, event); }

}  // namespace warpwise::engine
