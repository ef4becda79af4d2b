#include "checks/async/history.hpp"

#include <algorithm>

namespace warpwise::checks::async {
namespace {

using engine::AccessKind;
using engine::Async;
using engine::kLanes;

constexpr size_t kMostUses = 1 << 21;  // Then all is forgotten.

bool same_warp(const Use& a, const Use& b) { return a.rank == b.rank && a.warp == b.warp; }

// Whether the two need an order, and it is this check that demands it.
bool conflict(const Use& earlier, const Use& later) {
  if ((!earlier.writes() && !later.writes()) || (earlier.strong && later.strong)) return false;
  if (earlier.remote || later.remote)
    return !(earlier.is_ordinary() && later.is_ordinary() && same_warp(earlier, later));
  // The race detector sees a cp.async as a store at the time of its issue.
  const bool seen_as_store = later.operation == Async::kCopy;
  if (earlier.is_ordinary()) return !later.is_ordinary() && !seen_as_store;
  return !(seen_as_store && earlier.operation == Async::kCopy);
}

// Compilers put no such fence after a cp.async, and none between a read and a later bulk copy.
bool needs_proxy_fence(const Use& earlier, const Use& later) {
  return earlier.is_ordinary() && earlier.writes() && !later.is_ordinary() && !later.writes();
}

}  // namespace

History::History(const engine::Launch& launch, const Timeline& timeline, Evidence& evidence, bool keeps_ordinary)
    : launch_(launch), timeline_(timeline), evidence_(evidence), keeps_ordinary_(keeps_ordinary) {}

void History::reset(uint32_t blocks) {
  uses_.assign(1, {});
  variables_.resize(blocks * launch_.kernel().shared.size());
  for (Variable& variable : variables_) variable.chunks.clear();
  block_indices_.resize(blocks);
  hazards_ = 0;
}

History::Variable& History::variable(engine::SharedPlace place) {
  const std::vector<engine::SharedVariable>& declared = launch_.kernel().shared;
  Variable& variable = variables_[place.rank * declared.size() + place.variable];
  if (variable.chunks.empty()) {
    const bool dynamic = declared[place.variable].name.empty();
    const uint32_t regions =
        (dynamic ? launch_.config().dynamic_shared_bytes : declared[place.variable].size) / kRegionBytes + 1;
    variable.chunks.resize(size_t{regions} * kRegionBytes / kChunkBytes);
    variable.settled.assign(regions, ~0U);
  }
  return variable;
}

uint32_t History::number_of(const Use& use) {
  if (uses_.size() == kMostUses) {
    uses_.resize(1);
    for (Variable& variable : variables_) variable.chunks.clear();
  }
  if (uses_.back() != use) uses_.push_back(use);
  return uses_.size() - 1;
}

bool History::is_over(const Use& earlier, unsigned earlier_lane, const Use& later, unsigned lane) const {
  const WarpState& own = timeline_.warp(later.rank, later.warp);
  if (!own.known.has_reached(earlier.stamp)) return false;
  if (earlier.end == Use::End::kWithPhase || earlier.operation == Async::kProduct) return true;
  const bool other_lane = same_warp(earlier, later) && earlier_lane != lane && later.operation != Async::kProduct;
  if (earlier.is_ordinary()) return !other_lane || earlier.stamp.time <= own.common_time;
  return timeline_.warp(earlier.rank, earlier.warp)
             .groups(earlier.queue())
             .is_complete(earlier.stamp.time, earlier_lane) &&
         (!other_lane || earlier.stamp.time <= own.common_operations[static_cast<size_t>(earlier.queue())]);
}

void History::note(Hazard::Kind kind, const Use& later, unsigned lane, const Use& earlier, unsigned earlier_lane,
                   uint32_t variable, uint32_t offset, bool first_write) {
  Hazard hazard{.kind = kind,
                .later = {later, block_indices_[later.rank], lane},
                .earlier = {earlier, block_indices_[earlier.rank], earlier_lane},
                .variable = variable,
                .offset = offset,
                .first_write = first_write,
                .order = ++hazards_};
  const WarpState& own = timeline_.warp(later.rank, later.warp);
  if (earlier.end == Use::End::kWithGroup) {
    const Groups &groups = timeline_.warp(earlier.rank, earlier.warp).groups(earlier.queue()),
                 &own_groups = own.groups(earlier.queue());
    hazard.standing = groups.standing(earlier.stamp.time, earlier_lane);
    // The other warp may just not have run as far as its wait yet. Warps are mostly alike, so this one's state tells.
    const bool alike = !same_warp(earlier, later) && own_groups.issued() >= earlier.stamp.time;
    hazard.waited = groups.is_complete(earlier.stamp.time, earlier_lane) ||
                    (alike && own_groups.is_complete(earlier.stamp.time, lane));
    if (alike && !hazard.waited) hazard.standing = own_groups.standing(earlier.stamp.time, lane);
  }
  evidence_.add(hazard);
}

void History::touch_chunk(Chunk& chunk, const Use& use, uint32_t cell, uint16_t bytes, uint32_t variable,
                          uint32_t offset) {
  const unsigned lane = cell % kLanes;
  const bool overwrites = use.kind == AccessKind::kStore && !use.strong;
  Chunk after{{cell}, {bytes}};
  unsigned kept = 1, oldest_read = 0;
  for (unsigned slot = 0; slot < kSlots && chunk.cells[slot] != 0; ++slot) {
    const Use& earlier = uses_[chunk.cells[slot] / kLanes];
    const unsigned earlier_lane = chunk.cells[slot] % kLanes;
    uint16_t left = chunk.bytes[slot];
    if ((left & bytes) != 0) {
      const bool over = is_over(earlier, earlier_lane, use, lane);
      if (!over && conflict(earlier, use)) {
        const auto wrote = [&](uint32_t known) { return uses_[known / kLanes].writes(); };
        note(Hazard::Kind::kUnordered, use, lane, earlier, earlier_lane, variable, offset,
             std::ranges::none_of(chunk.cells, wrote));
      } else if (needs_proxy_fence(earlier, use) &&
                 !timeline_.warp(use.rank, use.warp).proxied.has_reached(earlier.stamp)) {
        note(Hazard::Kind::kNoProxyFence, use, lane, earlier, earlier_lane, variable, offset);
      }
      const bool follows = over || earlier.stamp.agent == use.stamp.agent;
      if (overwrites || (follows && earlier.kind == use.kind && earlier.strong == use.strong)) left &= ~bytes;
    }
    if (left == 0) continue;
    // Lanes that share a chunk share a slot. What follows is a bulk operation on all of its bytes, or another block.
    if (chunk.cells[slot] / kLanes == cell / kLanes && use.is_ordinary()) {
      after.bytes[0] |= left;
      continue;
    }
    if (kept == kSlots && (!earlier.writes() || oldest_read == 0)) continue;
    const unsigned to = kept < kSlots ? kept++ : oldest_read;
    after.cells[to] = chunk.cells[slot];
    after.bytes[to] = left;
    if (!earlier.writes()) oldest_read = to;
  }
  if (keeps_ordinary_ || !use.is_ordinary()) chunk = after;
}

bool History::is_settled(Variable& variable, const Use& use, uint64_t begin, uint64_t end) const {
  constexpr uint32_t kChunks = kRegionBytes / kChunkBytes;
  for (uint64_t region = begin / kRegionBytes; region <= (end - 1) / kRegionBytes; ++region) {
    if (engine::has_lane(variable.settled[region], use.warp)) continue;
    for (const Chunk& chunk : std::span(variable.chunks).subspan(region * kChunks, kChunks)) {
      for (unsigned slot = 0; slot < kSlots && chunk.cells[slot] != 0; ++slot) {
        if (!is_over(uses_[chunk.cells[slot] / kLanes], chunk.cells[slot] % kLanes, use, kLanes)) return false;
      }
    }
    variable.settled[region] |= engine::lane_bit(use.warp);
  }
  return true;
}

void History::touch(const Use& use, engine::SharedPlace place, const engine::Access& access) {
  const bool only_judged = !keeps_ordinary_ && use.is_ordinary();
  if (only_judged && is_settled(variable(place), use, access.base, access.base + access.span)) return;
  const uint32_t number = only_judged ? 0 : number_of(use);
  Variable& touched = variable(place);
  const bool one_for_all = access.pattern == engine::Access::Pattern::kUniform && !use.writes();
  for (const unsigned lane : engine::EachLane(one_for_all ? std::bit_floor(access.lanes) : access.lanes)) {
    const uint32_t offset = access.base + access.offsets[lane];
    const auto bytes = static_cast<uint16_t>(engine::lanes_below(access.width) << offset % kChunkBytes);
    touch_chunk(touched.chunks[offset / kChunkBytes], use, number * kLanes + lane, bytes, place.variable, offset);
    if (!only_judged) touched.settled[offset / kRegionBytes] = 0;
  }
}

// Neighbouring chunks nearly always have the same past, and so the same future.
void History::touch(const Use& use, unsigned lane, engine::SharedPlace place,
                    std::span<const engine::ByteRange> ranges) {
  const uint32_t cell = number_of(use) * kLanes + lane;
  Variable& touched = variable(place);
  Chunk before{{~0U}}, after;
  for (const engine::ByteRange& range : ranges) {
    for (uint32_t offset = range.offset; offset < range.offset + range.bytes; offset += kChunkBytes) {
      Chunk& chunk = touched.chunks[offset / kChunkBytes];
      if (chunk == before && range.bytes >= kChunkBytes) {
        chunk = after;
        continue;
      }
      before = chunk;
      const auto bytes =
          static_cast<uint16_t>(engine::lanes_below(std::min(range.bytes, kChunkBytes)) << offset % kChunkBytes);
      touch_chunk(chunk, use, cell, bytes, place.variable, offset);
      after = chunk;
    }
  }
}

}  // namespace warpwise::checks::async
