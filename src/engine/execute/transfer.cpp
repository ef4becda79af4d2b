#include "engine/execute/transfer.hpp"

#include <atomic>
#include <cstring>

#include "engine/execute/unset.hpp"

namespace warpwise::engine {
namespace {

constexpr uint32_t kOriginBytes = 4;  // Each word has one origin.

uint64_t in_storage(const Cursor& at) { return at.bounds.storage_offset + at.offset; }

bool all_set(const Cursor& at, uint32_t bytes) {
  return at.bounds.storage->find_unset(in_storage(at), in_storage(at) + bytes) == in_storage(at) + bytes;
}

template <class T>
void reduce_element(uint8_t* to, const uint8_t* from, const Reduction& reduction) {
  const std::atomic_ref place(*reinterpret_cast<T*>(to));
  for (T old = place.load();;) {
    const uint64_t inputs[] = {old, *reinterpret_cast<const T*>(from)};
    const auto updated = static_cast<T>(reduction.meaning(inputs, static_cast<uint32_t>(reduction.like)));
    if (place.compare_exchange_weak(old, updated)) return;
  }
}

}  // namespace

AsyncEvent event_of(AsyncEvent::Kind kind, const Op& op, const Warp& warp, LaneMask lanes) {
  return {.kind = kind, .site = warp.blame(op.site, lanes), .warp = warp.index, .lanes = lanes};
}

std::optional<Cursor> Transfer::find(Space space, uint64_t address, uint64_t bytes, uint32_t alignment,
                                     AccessKind kind) const {
  const Bounds bounds = find_bounds(op, warp, space, address);
  return find_within(bounds, address, bytes, alignment, kind);
}

std::optional<Cursor> Transfer::find_within(const Bounds& bounds, uint64_t address, uint64_t bytes, uint32_t alignment,
                                            AccessKind kind) const {
  const uint64_t offset = address - bounds.begin;
  std::optional<FaultKind> problem = find_fault(bounds, address, {.kind = kind, .width = 1});
  if (!problem && address % alignment != 0) problem = FaultKind::kMisaligned;
  if (!problem && bytes > bounds.target.size - offset) problem = FaultKind::kOutOfBounds;
  if (!problem) return Cursor{bounds, offset};
  const Fault fault{.kind = *problem,
                    .site = op.site,
                    .lanes = lanes,
                    .access = kind,
                    .width = problem == FaultKind::kMisaligned ? alignment : std::max<uint32_t>(bytes, 1),
                    .address = address,
                    .target = bounds.target,
                    .offset = static_cast<int64_t>(offset)};
  warp.block->grid->set_error(hardware_error(fault, bounds, *warp.block));
  warp.block->report(fault, warp);
  return std::nullopt;
}

// Others would wait for ever for what it was to bring, so the launch ends, as on hardware.
void Transfer::reject(const char* why) const {
  warp.block->report({.kind = FaultKind::kBadOperands, .site = op.site, .lanes = lanes, .reason = why}, warp);
  warp.block->abort(warp, DeviceError::kIllegalInstruction);
}

void Transfer::announce_global(const Cursor& at, uint64_t bytes, AccessKind kind) {
  if (repeats || at.bounds.target.allocation == nullptr || warp.block->global_observers.empty()) return;
  Cursor next = at;
  for (const uint64_t end = at.offset + bytes; next.offset < end;) {
    const uint32_t width = end - next.offset >= kChunkBytes && next.offset % kChunkBytes == 0 ? kChunkBytes : 1;
    gather(next, width, kind);
    next.offset += width;
  }
}

void Transfer::gather(const Cursor& at, uint32_t width, AccessKind kind) {
  Access& access = gathered_;
  const bool fits = gathered_lanes_ != 0 && access.storage == at.bounds.storage && access.width == width &&
                    access.kind == kind && at.offset - access.base + kReach < 2 * kReach;
  if (!fits) {
    flush();
    describe_access(access, op, warp, at.bounds, lanes, width, kind);
    access.base = at.offset;
    access.address = at.bounds.hardware_address + at.offset;
  }
  access.offsets[gathered_lanes_] = at.offset - access.base;
  if (++gathered_lanes_ == kLanes) flush();
}

// The lanes of the access stand for one thread, so nothing that the warp does before or after may race with them.
void Transfer::flush() {
  if (gathered_lanes_ == 0) return;
  Access& access = gathered_;
  access.lanes = lanes_below(std::exchange(gathered_lanes_, 0));
  const int32_t least = rebase(access);
  access.base += least;
  access.address += least;
  Block& block = *warp.block;
  const Launch& launch = block.grid->launch;
  const bool may_race = launch.may_store(*access.allocation) || launch.may_update(*access.allocation);
  if (may_race) block.notify_sync(&BlockObserver::on_warp_barrier, warp.index, warp.present);
  announce(block, access);
  if (may_race) block.notify_sync(&BlockObserver::on_warp_barrier, warp.index, warp.present);
}

AsyncEvent Transfer::event(AsyncEvent::Kind kind, const Bounds& bounds) const {
  AsyncEvent event = event_of(kind, op, warp, lanes);
  event.place = {warp.block->rank ^ bounds.peer, bounds.target.variable};
  return event;
}

void Transfer::announce_shared(const Bounds& bounds, std::span<const ByteRange> ranges, AccessKind kind,
                               uint64_t barrier) const {
  AsyncEvent issue = event(AsyncEvent::Kind::kIssue, bounds);
  issue.operation = op.site->async;
  issue.queue = op.site->async == Async::kProduct ? Queue::kProducts : Queue::kBulkCopies;
  issue.access = kind;
  issue.ranges = ranges;
  issue.barrier = barrier;
  issue.repeats = repeats;
  announce(*warp.block, issue);
}

void Transfer::write(const Cursor& to, const void* from, uint32_t bytes) const {
  Storage& storage = *to.bounds.storage;
  storage.mark_set(in_storage(to), bytes);
  if (storage.errors() != nullptr) std::memset(storage.errors() + in_storage(to), 0, bytes);
  std::memmove(to.bytes(), from, bytes);
  ++warp.block->effects;
}

Unset Transfer::unset_at(const Cursor& at, uint32_t bytes) const {
  const Storage& storage = *at.bounds.storage;
  Unset unset{storage.unset_bits(in_storage(at), bytes), storage.origin(in_storage(at))};
  if (unset.bits != 0 && unset.origin == 0)
    unset.origin = origin_in_memory(op, warp, lanes, at.bounds.target, in_storage(at));
  return unset;
}

void Transfer::move(const Cursor& to, const Cursor& from, uint32_t bytes, const Reduction& reduction) const {
  if (reduction.meaning != nullptr) return reduce(to, from, bytes, reduction);
  if (all_set(from, bytes)) return write(to, from.bytes(), bytes);
  for (uint32_t at = 0; at < bytes; at += kOriginBytes) {
    const uint32_t piece = std::min(kOriginBytes, bytes - at);
    const Unset unset = unset_at(from + at, piece);
    from.bounds.storage->read(in_storage(from) + at, (to + at).bytes(), piece);
    write(to + at, (to + at).bytes(), piece);
    if (unset.bits != 0) to.bounds.storage->mark_unset(in_storage(to) + at, piece, unset.bits, unset.origin);
  }
}

void Transfer::reduce(const Cursor& to, const Cursor& from, uint32_t bytes, const Reduction& reduction) const {
  const uint32_t size = reduction.element_bytes;
  const auto combine = size == 2   ? reduce_element<uint16_t>
                       : size == 4 ? reduce_element<uint32_t>
                                   : reduce_element<uint64_t>;
  const bool set = all_set(from, bytes) && all_set(to, bytes);
  Storage& storage = *to.bounds.storage;
  for (uint32_t at = 0; at + size <= bytes; at += size) {
    combine(to.bytes() + at, from.bytes() + at, reduction);
    if (set) continue;
    Unset unset = unset_at(to + at, size);
    if (unset.bits == 0) unset = unset_at(from + at, size);
    if (unset.bits == 0) continue;
    storage.mark_unset(in_storage(to) + at, size, ~uint64_t{0},
                       origin_computed(op, warp, first_lane(lanes), unset.origin));
  }
  if (storage.errors() != nullptr) std::memset(storage.errors() + in_storage(to), 0, bytes);
  ++warp.block->effects;
}

}  // namespace warpwise::engine
