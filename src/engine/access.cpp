#include "engine/access.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "engine/addresses.hpp"
#include "engine/grid.hpp"
#include "engine/isa/lanewise.hpp"
#include "engine/unset.hpp"

namespace warpwise::engine {
namespace {

constexpr uint64_t kReach = uint64_t{1} << 30;  // How far a lane of one Access may be from its first.
// Hardware rounds sizes up to these, and keeps shared memory of its own below a block's.
constexpr uint64_t kAllocationGranule = 512, kSharedGranule = 128, kSharedHeadroom = 1024;

// The addresses that one pointer may touch.
struct Region {
  Storage* storage = nullptr;  // Null if the address belongs to nothing.
  Target target;
  uint64_t begin = 0;
  uint64_t storage_offset = 0, hardware_address = 0;  // Of `begin`.
};

inline Region find_region(const Op& op, const Warp& warp, Space space, uint64_t& address) {
  Block& block = *warp.block;
  if (space == Space::kGeneric) space = window_of(address);
  if (space == Space::kShared) {
    address = static_cast<uint32_t>(address);
    const unsigned number = address >> kSharedSlotBits;
    if (number >= block.shared.size() || !block.shared[number].storage) return {nullptr, {space}};
    const Block::SharedSlot& slot = block.shared[number];
    return {slot.storage.get(),
            {space, nullptr, slot.variable, slot.storage->size()},
            shared_address(number),
            0,
            slot.offset};
  }
  if (space == Space::kLocal) {
    const uint32_t number = local_object(address), frame = local_frame(address);
    if (window_of(address) != space || number >= block.code.local_objects.size()) return {nullptr, {space}};
    const LocalObject& object = block.code.local_objects[number];
    const uint64_t offset = frame + object.begin;
    if (offset + object.size > block.stack_bytes) return {nullptr, {space}};
    const uint64_t begin = kLocalWindow + local_offset(number, object.begin) + (uint64_t{frame} << kLocalFrameShift);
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

inline bool is_read_only(const Region& region) {
  return region.target.space == Space::kConst || region.target.space == Space::kParam;
}

inline void describe_access(Access& access, const Op& op, const Warp& warp, const Region& region, LaneMask lanes,
                            uint32_t width, AccessKind kind) {
  access.shape = 0;
  access.width = width;
  access.lanes = lanes;
  access.kind = kind;
  access.space = region.target.space;
  access.first = true;
  access.warp = warp.index;
  access.site = op.site;
  access.blamed = warp.blame(op.site, lanes);
  access.storage = region.storage;
  access.allocation = const_cast<Allocation*>(region.target.allocation);
  access.variable = region.target.variable;
  access.elements = 0;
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
  const LaneMask run = lanes >> first;
  if (varies == 0 || (breaks_run == 0 && (run & (run + 1)) == 0)) {
    access.pattern = varies == 0 ? Access::Pattern::kUniform : Access::Pattern::kConsecutive;
    access.span = varies == 0 ? width : width * std::popcount(lanes);
    return static_cast<int32_t>(origin);
  }
  int32_t least = 0, most = 0;
  for_all_lanes([&](unsigned lane) {
    least = std::min(least, static_cast<int32_t>(access.offsets[lane]));
    most = std::max(most, static_cast<int32_t>(access.offsets[lane]));
  });
  if (least != 0)
    for_all_lanes([&](unsigned lane) { access.offsets[lane] -= least & lane_filter<uint32_t>(lanes, lane); });
  access.pattern = Access::Pattern::kScattered;
  access.span = static_cast<uint32_t>(most) - least + width;
  return static_cast<int32_t>(origin) + least;
}

// Each lane has a stack of its own.
inline void spread_over_stacks(Access& access, uint32_t stack_bytes) {
  for_all_lanes([&](unsigned lane) { access.offsets[lane] += lane * stack_bytes; });
  access.base += rebase(access);
}

template <class Address>
Shape* learn_shape(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind) {
  const Address* addresses = warp.cells<Address>(place);
  const Address first = addresses[first_lane(lanes)];
  uint64_t address = first + op.displacement;
  const Region region = find_region(op, warp, op.node->space, address);
  const Allocation* allocation = region.target.allocation;
  if (region.storage == nullptr || (kind != AccessKind::kLoad && is_read_only(region))) return nullptr;
  if (allocation != nullptr && allocation->freed) return nullptr;

  Shape& shape = warp.block->shape_for(op);
  shape.key = 0;
  Access& access = shape.access;
  Address far = 0;
  const uint32_t misalignment = width - 1;
  for_all_lanes([&](unsigned lane) {
    const Address distance = (addresses[lane] - first) & lane_filter<Address>(lanes, lane);
    reinterpret_cast<Address*>(shape.distances)[lane] = distance;
    access.offsets[lane] = distance;
    far |= ((distance + Address{kReach}) & ~Address{2 * kReach - 1}) | (distance & misalignment);
  });
  if (far != 0 || (address & misalignment) != 0) return nullptr;
  describe_access(access, op, warp, region, lanes, width, kind);
  const uint64_t offset = address - region.begin + rebase(access);
  if (offset > region.target.size || access.span > region.target.size - offset) return nullptr;
  shape.origin = first + op.displacement - offset;
  shape.limit = region.target.size - access.span;
  access.base = region.storage_offset + offset;
  access.address = region.hardware_address + offset;
  if (access.space == Space::kLocal) spread_over_stacks(access, warp.block->stack_bytes);
  shape.storage_offset = access.base - offset;
  shape.hardware_address = region.hardware_address;
  access.shape = ++warp.block->shapes_seen;
  // Another thread may free a block of the heap at any time, and the host's memory has no slack to read past.
  if (allocation == nullptr || allocation->kind != MemoryKind::kHeap) shape.key = op.at[Op::kShapeKey];
  const bool may_fit = access.pattern == Access::Pattern::kScattered && width == 4 && lanes == kAllLanes &&
                       (allocation == nullptr || !allocation->host_visible());
  shape.windows = may_fit ? Shape::Windows::kUntried : Shape::Windows::kUnfit;
  warp.block->latest = {&access, 1};
  return &shape;
}

[[gnu::noinline]] void fit_windows(Shape& shape) {
  shape.windows = Shape::Windows::kUnfit;
  for (unsigned window = 0; window < kLanes / Shape::kWindowLanes; ++window) {
    const std::span offsets(shape.access.offsets + window * Shape::kWindowLanes, Shape::kWindowLanes);
    const auto [least, most] = std::ranges::minmax(offsets);
    if (most - least >= 4 * Shape::kWindowLanes) return;
    shape.window_offsets[window] = least;
    for (unsigned at = 0; at < offsets.size(); ++at)
      shape.window_words[window * Shape::kWindowLanes + at] = (offsets[at] - least) / 4;
  }
  shape.windows = Shape::Windows::kFit;
}

template <class Address>
Shape* recognise_shape(const Op& op, Warp& warp, LaneMask lanes, uint32_t place, uint32_t width, AccessKind kind) {
  Block& block = *warp.block;
  Shape& shape = block.shape_for(op);
  Access& access = shape.access;
  if (shape.key == op.at[Op::kShapeKey] && access.lanes == lanes) {
    const Address *addresses = warp.cells<Address>(place), *distances = reinterpret_cast<Address*>(shape.distances);
    const Address first = addresses[first_lane(lanes)], address = first + op.displacement,
                  offset = address - shape.origin;
    Address differs = 0;
    if (lanes == kAllLanes) {
      for_all_lanes([&](unsigned lane) { differs |= (addresses[lane] - first) ^ distances[lane]; });
    } else {
      for_all_lanes([&](unsigned lane) {
        differs |= ((addresses[lane] - first) & lane_filter<Address>(lanes, lane)) ^ distances[lane];
      });
    }
    if ((differs | (address & (width - 1))) == 0 && offset <= shape.limit) [[likely]] {
      access.base = shape.storage_offset + offset;
      access.address = shape.hardware_address + offset;
      access.warp = warp.index;
      access.site = access.blamed = op.site;
      if (warp.depth != 0) access.blamed = warp.blame(op.site, lanes);
      if (access.space == Space::kLocal) access.storage = warp.stacks.get();
      if (shape.windows == Shape::Windows::kUntried) fit_windows(shape);
      block.latest = {&access, 1};
      return &shape;
    }
  }
  return block.learn[sizeof(Address) == 8](op, warp, lanes, place, width, kind);
}

bool host_has_mapped(uint64_t address) {
  static const uint64_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(address / page * page), 1, &resident) == 0;
}

std::optional<FaultKind> find_fault(const Region& region, uint64_t address, const Request& request) {
  if (region.storage == nullptr) {
    const bool host = region.target.space == Space::kGlobal && host_has_mapped(address);
    return host ? FaultKind::kHostPointer : FaultKind::kWildPointer;
  }
  if (region.target.allocation != nullptr && region.target.allocation->freed) return FaultKind::kUseAfterFree;
  const uint64_t offset = address - region.begin;
  if (offset >= region.target.size) return FaultKind::kOutOfBounds;
  if (address % request.width != 0) return FaultKind::kMisaligned;
  if (request.width > region.target.size - offset) return FaultKind::kOutOfBounds;
  if (request.kind != AccessKind::kLoad && is_read_only(region)) return FaultKind::kReadOnly;
  return std::nullopt;
}

// An overrun is silent on hardware while it stays in memory that the hardware has surely mapped.
DeviceError hardware_error(const Fault& fault, const Region& region, const Block& block) {
  if (fault.kind == FaultKind::kMisaligned) return DeviceError::kMisalignedAddress;
  if (fault.kind != FaultKind::kOutOfBounds) return DeviceError::kIllegalAddress;
  uint64_t at = region.hardware_address + fault.offset, mapped = block.stack_bytes, granule = kAllocationGranule;
  if (region.target.space == Space::kShared) {
    at += kSharedHeadroom;
    mapped = kSharedHeadroom + block.kernel.static_shared_bytes + block.grid->config.dynamic_shared_bytes;
    granule = kSharedGranule;
  } else if (region.target.space != Space::kLocal) {
    at = fault.offset;
    mapped = region.target.size;
  }
  mapped = (mapped + granule - 1) / granule * granule;
  return at < mapped ? DeviceError::kNone : DeviceError::kIllegalAddress;
}

void report_faults(const Op& op, Warp& warp, const Request& request, LaneMask faulty) {
  std::vector<Fault> faults;
  for (unsigned lane : EachLane(faulty)) {
    uint64_t address = request.addresses[lane];
    const Region region = find_region(op, warp, request.space, address);
    const Fault fault{.kind = find_fault(region, address, request).value_or(FaultKind::kWildPointer),
                      .site = op.site,
                      .lanes = lane_bit(lane),
                      .access = request.kind,
                      .width = request.width,
                      .address = address,
                      .target = region.target,
                      .offset = static_cast<int64_t>(address - region.begin)};
    warp.block->grid->set_error(hardware_error(fault, region, *warp.block));
    const auto same = std::ranges::find_if(faults, [&](const Fault& known) {
      return known.kind == fault.kind && known.target == fault.target && (known.offset < 0) == (fault.offset < 0);
    });
    if (same == faults.end()) {
      faults.push_back(fault);
    } else {
      same->lanes |= fault.lanes;
    }
  }
  for (const Fault& fault : faults) warp.block->report(fault, warp);
}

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

template <class T>
bool all_lanes_full(const uint8_t* plane, const Access& access) {
  T all = ~T{0};
  for (uint32_t part = 0; part < access.width; part += sizeof(T)) {
    for (uint32_t offset : access.offsets) all &= *reinterpret_cast<const T*>(plane + offset + part);
  }
  return all == static_cast<T>(~T{0});
}

// Idle lanes have the offset of a lane that takes part, so no mask is needed.
void fill_lanes(uint8_t* plane, const Access& access, uint8_t value) {
  plane += access.base;
  if (access.pattern != Access::Pattern::kScattered) {
    std::memset(plane, value, access.span);
  } else if (access.width == 4) {
    for (uint32_t offset : access.offsets) *reinterpret_cast<uint32_t*>(plane + offset) = value * 0x01010101U;
  } else {
    for (unsigned lane : EachLane(access.lanes)) std::memset(plane + access.offsets[lane], value, access.width);
  }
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

void choose_locators(Block& block, VectorPath path) {
  block.locate = {vectorised<recognise_shape<uint32_t>>(path), vectorised<recognise_shape<uint64_t>>(path)};
  block.learn = {vectorised<learn_shape<uint32_t>>(path), vectorised<learn_shape<uint64_t>>(path)};
}

Request request_of(const Op& op, const Warp& warp, LaneMask lanes, AccessKind kind, uint32_t width) {
  Request request{kind, op.node->space, width, lanes, {}};
  for (unsigned lane : EachLane(lanes)) request.addresses[lane] = warp.read(op.node->inputs[0], lane) + op.displacement;
  return request;
}

std::span<Access> resolve(const Op& op, Warp& warp, const Request& request) {
  Block& block = *warp.block;
  std::span<Access>& parts = block.latest = {block.parts.data(), 0};
  LaneMask faulty = 0;
  for (unsigned lane : EachLane(request.lanes)) {
    uint64_t address = request.addresses[lane];
    const Region region = find_region(op, warp, request.space, address);
    if (find_fault(region, address, request)) {
      faulty |= lane_bit(lane);
      continue;
    }
    const uint64_t stack = region.target.space == Space::kLocal ? uint64_t{lane} * block.stack_bytes : 0;
    const uint64_t offset = region.storage_offset + (address - region.begin) + stack;
    auto part = std::ranges::find_if(parts, [&](const Access& known) {
      return known.storage == region.storage && offset - known.base + kReach < 2 * kReach;
    });
    Access& access = block.parts[part - parts.begin()];
    if (part == parts.end()) {
      describe_access(access, op, warp, region, lane_bit(lane), request.width, request.kind);
      access.first = parts.empty();
      parts = {parts.data(), parts.size() + 1};
      access.base = offset;
      access.address = region.hardware_address + (address - region.begin);
    }
    access.lanes |= lane_bit(lane);
    access.offsets[lane] = offset - access.base;
  }
  if (faulty != 0) report_faults(op, warp, request, faulty);

  for (Access& access : parts) {
    const int32_t least = rebase(access);
    access.base += least;
    access.address += access.space != Space::kLocal ? least : 0;
  }
  return parts;
}

bool is_set_beyond_prefix(const Access& access) {
  Storage& storage = *access.storage;
  const uint64_t end = access.base + access.span;
  if (access.span <= 256 && storage.find_unset(access.base, end) == end) return true;
  if (access.pattern != Access::Pattern::kScattered)
    return access.span > 256 && storage.find_unset(access.base, end) == end;
  const uint8_t* plane = storage.set_plane() + access.base;
  return access.width >= 4 ? all_lanes_full<uint32_t>(plane, access) : all_lanes_full<uint8_t>(plane, access);
}

void prepare_store(const Op& op, Warp& warp, const Access& access) {
  if (access.base + access.span > access.storage->set_prefix()) fill_lanes(access.storage->set_plane(), access, 0xFF);
  note_store(op, warp, access);
}

Value Datum::get(unsigned offset, unsigned count) const {
  Value value;
  std::memcpy(&value.bits, bytes.data() + offset, count);
  std::memcpy(&value.unset.bits, unset.data() + offset, count);
  if (value.unset.bits != 0) value.unset.origin = origins[(offset + std::countr_zero(value.unset.bits) / 8) / 4];
  return value;
}

void Datum::put(unsigned offset, unsigned count, const Value& value) {
  std::memcpy(bytes.data() + offset, &value.bits, count);
  std::memcpy(unset.data() + offset, &value.unset.bits, count);
  if (value.unset.bits != 0) origins[offset / 4] = origins[(offset + count - 1) / 4] = value.unset.origin;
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
      value.unset.origin = origin_in_memory(op, warp, access.lanes, target);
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
    for (unsigned lane : EachLane(access.lanes)) data[lane] = read_datum(op, warp, access, lane);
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
    note_store(op, warp, access);
    for (unsigned lane : EachLane(access.lanes)) write_datum(access, lane, data[lane]);
  }
}

}  // namespace warpwise::engine
