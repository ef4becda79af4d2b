#include "engine/execute/access.hpp"

#include <algorithm>
#include <cstring>

#include "engine/execute/bounds.hpp"
#include "engine/execute/unset.hpp"

namespace warpwise::engine {
namespace {

// One machine access for each width, so that another thread never sees half of one.
void move_whole(uint8_t* to, const uint8_t* from, uint32_t width) {
  using Quad = uint32_t __attribute__((vector_size(16)));
  const auto move = [&]<class T>(T) {
    *reinterpret_cast<volatile T*>(to) = *reinterpret_cast<const volatile T*>(from);
  };
  switch (width) {
    case 1:
      return move(uint8_t{});
    case 2:
      return move(uint16_t{});
    case 4:
      return move(uint32_t{});
    case 8:
      return move(uint64_t{});
    default:
      return move(Quad{});
  }
}

template <uint32_t Width>
void fill_scattered(uint8_t* plane, const Access& access, uint8_t value) {
  std::array<uint8_t, kOctet * Width> filled;
  filled.fill(value);
  if ((access.follows | kOctetLeaders) == kAllLanes) {
    for (unsigned lane = 0; lane < kLanes; lane += kOctet)
      std::memcpy(plane + access.offsets[lane], &filled, sizeof filled);
    return;
  }
  // Idle lanes have the offset of a lane that takes part, so no mask is needed.
  for (uint32_t offset : access.offsets) std::memcpy(plane + offset, &filled, Width);
}

void fill_lanes(uint8_t* plane, const Access& access, uint8_t value) {
  plane += access.base;
  if (access.pattern != Access::Pattern::kScattered) {
    if (access.span == 4 * kLanes) return simd::fill<4 * kLanes>(plane, value);
    std::memset(plane, value, access.span);
    return;
  }
  constexpr std::array kByWidth = {fill_scattered<1>, fill_scattered<2>, fill_scattered<4>, fill_scattered<8>,
                                   fill_scattered<16>};
  kByWidth[std::countr_zero(access.width)](plane, access, value);
}

}  // namespace

void note_store(const Op& op, Warp& warp, const Access& access) {
  if (access.storage->errors() != nullptr && !op.node->stores_errors) fill_lanes(access.storage->errors(), access, 0);
  if (access.space == Space::kLocal) return;
  ++warp.block->effects;
  warp.store_step = op.site->basic_block;
  warp.store_lanes = access.lanes;
}

void write_datum(const Access& access, unsigned lane, const Datum& datum) {
  const uint64_t offset = access.base + access.offsets[lane];
  const unsigned piece = std::min(access.width, 4U);
  for (unsigned at = 0; at < access.width; at += piece) {
    const Unset unset = datum.get(at, piece).unset;
    if (unset.bits == 0) {
      access.storage->mark_set(offset + at, piece);
    } else {
      access.storage->mark_unset(offset + at, piece, unset.bits, unset.origin);
    }
  }
  move_whole(access.storage->bytes() + offset, datum.bytes.data(), access.width);
}

Request request_of(const Op& op, const Warp& warp, LaneMask lanes, AccessKind kind, uint32_t width) {
  Request request{kind, op.node->space, width, lanes, {}};
  const Register& reg = warp.code->registers[op.node->inputs[0]];
  for (unsigned lane : EachLane(lanes))
    request.addresses[lane] = warp.read_at(reg.place, reg.bits, lane) + op.displacement;
  return request;
}

bool is_set_beyond_prefix(const Access& access) {
  Storage& storage = *access.storage;
  const uint64_t end = access.base + access.span;
  if (access.pattern != Access::Pattern::kScattered) return storage.find_unset(access.base, end) == end;
  const uint64_t prefix = storage.set_prefix();
  const uint8_t* plane = storage.set_plane();
  const uint32_t unit = std::min(access.width, 4U), wanted = ~0U >> (32 - 8 * unit);
  uint32_t all = wanted;
  for (uint32_t part = 0; part < access.width; part += unit) {
    for (const uint32_t offset : access.offsets) {
      const uint64_t at = access.base + offset + part;
      uint32_t word = 0;
      std::memcpy(&word, plane + at, sizeof word);
      all &= at + unit <= prefix ? wanted : word;
    }
  }
  return all == wanted;
}

void prepare_store(const Op& op, Warp& warp, const Access& access) {
  Storage& storage = *access.storage;
  const uint64_t prefix = storage.set_prefix(), end = access.base + access.span;
  if (end > prefix) {
    const bool lengthens =
        access.base <= prefix && access.pattern != Access::Pattern::kScattered && is_exclusive(*warp.block, access);
    // A buffer that is filled from the front needs no plane. A small storage keeps one, for scattered loads to test.
    if (!lengthens || access.space != Space::kGlobal) fill_lanes(storage.set_plane(), access, 0xFF);
    if (lengthens) storage.lengthen_prefix(end);
  }
  note_store(op, warp, access);
}

Datum read_datum(const Op& op, const Warp& warp, const Access& access, unsigned lane) {
  const Storage& storage = *access.storage;
  const uint64_t offset = access.base + access.offsets[lane];
  // The shadow is read first and written first, so a value that another thread has just stored is never taken as unset.
  const bool set = storage.find_unset(offset, offset + access.width) == offset + access.width;
  Datum datum;
  move_whole(datum.bytes.data(), storage.bytes() + offset, access.width);
  const unsigned piece = std::min(access.width, 4U);
  for (unsigned at = 0; at < access.width && !set; at += piece) {
    Value value = datum.get(at, piece);
    value.unset = {storage.unset_bits(offset + at, piece), storage.origin(offset + at)};
    if (value.unset.bits != 0 && value.unset.origin == 0) {
      const Target target{access.space, access.allocation, access.variable, storage.size()};
      value.unset.origin = origin_in_memory(op, warp, access.lanes, target, offset + at);
      value.bits = (value.bits & ~value.unset.bits) | (kPoison * 0x01010101U & value.unset.bits);
    }
    datum.put(at, piece, value);
  }
  return datum;
}

void load_data(const Op& op, Warp& warp, const Request& request, Data& data) {
  LaneMask skipped = request.lanes;
  for (const Access& access : resolve(op, warp, request)) {
    announce(*warp.block, access);
    const bool set = is_set(access);
    for (unsigned lane : EachLane(access.lanes)) {
      data[lane] = set ? Datum{} : read_datum(op, warp, access, lane);
      if (set)
        move_whole(data[lane].bytes.data(), access.storage->bytes() + access.base + access.offsets[lane], access.width);
    }
    announce_done(*warp.block, access);
    skipped &= ~access.lanes;
  }
  // A read that was skipped gives unset bytes of no allocation, so that what follows from it can be told apart.
  Datum nothing;
  if (skipped != 0 && warp.block->grid->machine.options().tracks_definedness) {
    nothing.unset.fill(0xFF);
    nothing.origins.fill(origin_at(*op.site, warp, Origin::Source::kGlobalMemory));
  }
  for (unsigned lane : EachLane(skipped)) data[lane] = nothing;
}

void store_data(const Op& op, Warp& warp, const Request& request, const Data& data, std::span<const Reg> registers) {
  std::array<uint32_t, Op::kOperands> places{};
  for (size_t at = 0; at < registers.size(); ++at) places[at] = warp.code->registers[registers[at]].place;
  for (Access& access : resolve(op, warp, request)) {
    if (!registers.empty()) {
      attach_values(access, warp, places.data(), registers.size(), warp.code->registers[registers[0]].bits > 32);
    }
    announce(*warp.block, access);
    bool set = true;
    for (unsigned lane : EachLane(access.lanes)) set &= data[lane].unset == Datum{}.unset;
    set ? prepare_store(op, warp, access) : note_store(op, warp, access);
    for (unsigned lane : EachLane(access.lanes)) {
      set ? move_whole(access.storage->bytes() + access.base + access.offsets[lane], data[lane].bytes.data(),
                       access.width)
          : write_datum(access, lane, data[lane]);
    }
  }
}

}  // namespace warpwise::engine
