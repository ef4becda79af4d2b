// The tensor memory accelerator: copies between a box of a tensor and shared memory, and changes to tensor maps.
#include <cstddef>
#include <cstring>

#include "engine/execute/memory_barrier.hpp"
#include "engine/isa/async.hpp"
#include "engine/memory/tensor_map.hpp"

namespace warpwise::engine {
namespace {

constexpr uint32_t kTileAlignment = 128, kMapAlignment = 64;

struct TensorCopy {
  unsigned dimensions = 0;
  bool loads = false, multicasts = false;
  std::string_view reduction;  // Its operation. The type is the map's.
};

using Coordinates = std::array<int64_t, TensorMap::kMostDimensions>;

// A load of tf32 rounds to the nearest, ties to even.
uint32_t rounded_to_tf32(uint32_t bits) {
  constexpr uint32_t kDropped = 0x1FFF, kInfinity = 0x7F800000, kMagnitude = 0x7FFFFFFF;
  if ((bits & kMagnitude) > kInfinity) return kMagnitude & ~kDropped;
  return (bits + kDropped / 2 + (bits >> 13 & 1)) & ~kDropped;
}

// One box on its way between a tensor and a tile in shared memory.
class Box {
 public:
  Box(Transfer& transfer, const TensorMap& map, const Coordinates& corner)
      : transfer_(transfer), map_(map), corner_(corner), row_bytes_(map.count(0) * map.unit_bytes()) {
    // Each row has the whole width of a swizzle to itself.
    pitch_ = map.interleave == 0 ? std::max(row_bytes_, map.swizzle_bytes()) : row_bytes_;
    for (unsigned at = 1; at < map.dimensions(); ++at) rows_ *= map.count(at);
    uint64_t address = map.address;
    tensor_ = find_bounds(transfer.op, transfer.warp, Space::kGlobal, address);
  }

  uint32_t bytes() const { return rows_ * row_bytes_; }

  void load(uint64_t address, uint64_t barrier) {
    const std::optional<Cursor> tile = claim_tile(address, AccessKind::kStore, barrier);
    if (!tile) return;
    std::array<uint16_t, kChunkBytes / 2> fill;
    fill.fill(map_.fills_with_nan != 0 ? kOutsideNan : 0);
    for_each_chunk(*tile, AccessKind::kLoad, [&](const Cursor& to, const Cursor& from, uint32_t inside) {
      if (inside < kChunkBytes) transfer_.write(to, fill.data(), kChunkBytes);
      if (inside == 0) return;
      transfer_.move(to, from, inside);
      if (map_.type < TensorMap::kTf32) return;
      for (uint32_t& word : std::span(reinterpret_cast<uint32_t*>(to.bytes()), inside / 4))
        word = rounded_to_tf32(word);
    });
  }

  void store(uint64_t address, const Reduction& reduction) {
    const std::optional<Cursor> tile = claim_tile(address, AccessKind::kLoad, 0);
    if (!tile) return;
    const AccessKind kind = reduction.meaning != nullptr ? AccessKind::kAtomic : AccessKind::kStore;
    for_each_chunk(*tile, kind, [&](const Cursor& from, const Cursor& to, uint32_t inside) {
      if (inside != 0) transfer_.move(to, from, inside, reduction);
    });
  }

 private:
  // From the start of the tile's variable.
  uint32_t offset_of(const Cursor& tile, uint32_t row, uint32_t byte) const {
    return swizzled(tile.address() + row * pitch_ + byte, map_.swizzle_bytes()) - tile.bounds.begin;
  }

  std::optional<Cursor> claim_tile(uint64_t address, AccessKind kind, uint64_t barrier) const {
    const uint32_t span = std::max(map_.swizzle_bytes(), kChunkBytes), extent = align_up(rows_ * pitch_, span);
    const std::optional<Cursor> tile = transfer_.find(Space::kShared, address, extent, kTileAlignment, kind);
    if (!tile) return tile;
    std::vector<ByteRange> ranges;
    if (extent == bytes()) ranges.push_back({static_cast<uint32_t>(tile->offset), extent});
    for (uint32_t at = 0; extent != bytes() && at < bytes(); at += kChunkBytes)
      ranges.push_back({offset_of(*tile, at / row_bytes_, at % row_bytes_), kChunkBytes});
    transfer_.announce_shared(tile->bounds, ranges, kind, barrier);
    return tile;
  }

  // Null for a row outside the tensor.
  std::optional<uint64_t> row_address(uint32_t row) const {
    uint64_t address = map_.address;
    for (unsigned at = 1; at < map_.dimensions(); row /= map_.count(at++)) {
      const auto index = static_cast<uint64_t>(corner_[at] + int64_t{row % map_.count(at)} * map_.step(at));
      if (index >= map_.extent(at)) return std::nullopt;
      address += index * map_.strides[at - 1];
    }
    return address;
  }

  // Calls `visit(in the tile, in the tensor, how many of its bytes are inside the tensor)`.
  template <class Visit>
  void for_each_chunk(const Cursor& tile, AccessKind kind, Visit visit) {
    const uint32_t unit = map_.unit_bytes();
    const uint64_t tensor_row_bytes = map_.extent(0) * unit;
    Cursor in_tile = tile, in_tensor{tensor_};
    bool faulted = false;
    for (uint32_t row = 0; row < rows_; ++row) {
      const std::optional<uint64_t> start = row_address(row);
      for (uint32_t byte = 0; byte < row_bytes_; byte += kChunkBytes) {
        const uint64_t along = corner_[0] * unit + byte + (map_.step(0) - 1) * (byte / unit * unit);
        uint32_t inside =
            start && along < tensor_row_bytes ? std::min<uint64_t>(kChunkBytes, tensor_row_bytes - along) : 0;
        if (inside != 0) {
          in_tensor.offset = *start + along - tensor_.begin;
          if (!is_sound(in_tensor, inside, kind, faulted)) inside = 0;
        }
        // The H100 stores whole chunks, also past the end of a row.
        if (inside != 0 && kind != AccessKind::kLoad) inside = std::min<uint64_t>(kChunkBytes, in_tensor.room());
        if (inside != 0) transfer_.announce_global(in_tensor, inside, kind);
        in_tile.offset = offset_of(tile, row, byte);
        visit(in_tile, in_tensor, inside);
      }
    }
  }

  // Reports only the first fault of a box.
  bool is_sound(const Cursor& at, uint32_t bytes, AccessKind kind, bool& faulted) {
    const bool within = at.offset < tensor_.target.size && bytes <= at.room();
    if (within && usable_) return true;
    if (faulted) return false;
    usable_ = transfer_.find_within(tensor_, at.address(), bytes, 1, kind).has_value() || usable_;
    faulted = !within || !usable_;
    return !faulted;
  }

  Transfer& transfer_;
  const TensorMap& map_;
  const Coordinates& corner_;
  Bounds tensor_;
  bool usable_ = false;  // Whether the allocation is known to be one that may be accessed.
  uint32_t row_bytes_, pitch_ = 0, rows_ = 1;
};

std::optional<TensorMap> read_map(Transfer& transfer, uint64_t address) {
  const Space window = window_of(address);
  if (window == Space::kLocal || window == Space::kShared) {
    transfer.reject(
        "is given a tensor map in local or shared memory: declare the kernel's parameter `const __grid_constant__`, "
        "or keep the map in global memory");
    return std::nullopt;
  }
  const auto place = transfer.find(Space::kGeneric, address, TensorMap::kBytes, kMapAlignment, AccessKind::kLoad);
  if (!place) {
    transfer.warp.block->abort(transfer.warp, DeviceError::kIllegalAddress);
    return std::nullopt;
  }
  transfer.announce_global(*place, TensorMap::kBytes, AccessKind::kLoad);
  TensorMap map;
  std::memcpy(static_cast<void*>(&map), place->bytes(), sizeof map);
  if (map.flaw() == nullptr) return map;
  transfer.reject("is given a tensor map that is not valid: check the result of cuTensorMapEncodeTiled");
  return std::nullopt;
}

const char* flaw_of(const TensorCopy& copy, const TensorMap& map, const Coordinates& corner) {
  if (map.dimensions() != copy.dimensions) return "has another number of dimensions than its tensor map";
  if (corner[0] * map.unit_bytes() % kChunkBytes != 0)
    return "begins its box at a first coordinate that is no multiple of 16 bytes";
  if (!copy.loads && std::ranges::min(corner) < 0) return "stores a box at a negative coordinate";
  if (!copy.reduction.empty() && reduction_of(copy.reduction, map.type_word()).meaning == nullptr)
    return "has a reduction that the type of its tensor map lacks";
  return nullptr;
}

// Inputs: the map, the tile, the coordinates, and for a load the barrier and perhaps a mask of blocks.
void run_tensor_copy(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  const auto& copy = *std::any_cast<TensorCopy>(&node.detail);
  while (lanes != 0) {
    const unsigned lane = first_lane(lanes);
    const auto input = [&](size_t at) { return warp.read(node.inputs[at], lane); };
    // Lanes that all ask for the same plain store, as in CUTLASS, cost one copy.
    Transfer user(op, warp, !copy.loads && copy.reduction.empty() ? lanes_alike(node, warp, lanes) : lane_bit(lane));
    lanes &= ~user.lanes;
    const std::optional<TensorMap> map = read_map(user, input(0) + op.displacement);
    if (!map) return;
    Coordinates corner{};
    for (unsigned at = 0; at < copy.dimensions; ++at) corner[at] = static_cast<int32_t>(input(2 + at));
    if (const char* flaw = flaw_of(copy, *map, corner)) return user.reject(flaw);
    if (!copy.loads) {
      Reduction reduction = copy.reduction.empty() ? Reduction{} : reduction_of(copy.reduction, map->type_word());
      if (map->type == TensorMap::kF32Ftz || map->type == TensorMap::kTf32Ftz) reduction.like = Space::kGlobal;
      Box(user, *map, corner).store(input(1), reduction);
      continue;
    }
    const auto mask = copy.multicasts ? std::optional(input(3 + copy.dimensions)) : std::nullopt;
    for_each_receiver(user, mask, input(1), input(2 + copy.dimensions), [&](uint64_t to, uint64_t address) {
      MemoryBarrier barrier(user, Space::kShared, address);
      Box box(user, *map, corner);
      box.load(to, barrier.key());
      user.flush();
      barrier.deliver(box.bytes());
    });
  }
  warp.block->accesses.forget_latest();
}

// The tensor may be in any allocation, which the passes learn from an address that they cannot trace.
Address untraceable(Decoder& d, const Address& address) {
  const Reg hidden = d.temporary(64);
  Node& node = d.copy(hidden, address.base);
  node.flow = Flow::kClean;
  node.role = Role::kCompute;
  node.error = ErrorRule::kNone;
  return {hidden, address.displacement, Space::kGeneric};
}

struct Field {
  std::string_view name;
  uint32_t offset, bytes, count = 1;
  uint32_t bias = 0;  // The map holds this much less than the instruction gives.
};
constexpr Field kFields[] = {
    {"global_address", offsetof(TensorMap, address), 8},
    {"rank", offsetof(TensorMap, last_dimension), 1},
    {"box_dim", offsetof(TensorMap, box), 4, TensorMap::kMostDimensions},
    {"global_dim", offsetof(TensorMap, last_index), 4, TensorMap::kMostDimensions, 1},
    {"global_stride", offsetof(TensorMap, strides), 8, TensorMap::kMostDimensions - 1},
    {"element_stride", offsetof(TensorMap, steps), 1, TensorMap::kMostDimensions},
    {"elemtype", offsetof(TensorMap, type), 1},
    {"interleave_layout", offsetof(TensorMap, interleave), 1},
    {"swizzle_mode", offsetof(TensorMap, swizzle), 1},
    {"fill_mode", offsetof(TensorMap, fills_with_nan), 1},
};

uint64_t less_bias(const uint64_t* in, uint32_t bias) { return in[0] - bias; }

// It is an ordinary store to one field.
void replace_field(Decoder& d) {
  const auto* field = std::ranges::find_if(kFields, [&](const Field& known) { return d.take(known.name); });
  if (field == std::end(kFields) || !d.take("tile") || !d.take("b1024")) d.refuse();
  Address address = d.address(0, d.take_space());
  const uint64_t index = field->count > 1 ? d.operand(1).bits : 0;
  const Reg given = d.input(field->count > 1 ? 2 : 1, d.take_type()), value = d.temporary(field->bytes == 8 ? 64 : 32);
  if (index >= field->count) return;
  d.scalar(less_bias, value, {given}, field->bias);
  address.displacement += static_cast<int64_t>(field->offset + index * field->bytes);
  emit_store(d, address, {Type::Class::kUnsigned, static_cast<uint16_t>(8 * field->bytes)}, {value});
}

// Inputs: the destination and the source. Each lane moves a word.
void run_publish(const Op& op, Warp& warp, LaneMask lanes) {
  Request to = request_of(op, warp, lanes, AccessKind::kStore, 4),
          from{AccessKind::kLoad, Space::kShared, 4, lanes, {}};
  for (const unsigned lane : EachLane(lanes)) {
    to.addresses[lane] += uint64_t{4} * lane;
    from.addresses[lane] = warp.read(op.node->inputs[1], lane) + uint64_t{4} * lane;
  }
  Data data;
  load_data(op, warp, from, data);
  store_data(op, warp, to, data);
}

uint64_t zero_if_outside(const uint64_t* in, uint32_t) {
  const auto kept = [&](unsigned shift) -> uint64_t {
    const bool outside = (in[1] >> shift & 0x7FFF) == kOutsideNan || (in[2] >> shift & 0x7FFF) == kOutsideNan;
    return outside ? 0 : in[0] & uint64_t{0xFFFF} << shift;
  };
  return kept(0) | kept(16);
}

void tensormap(Decoder& d) {
  if (d.take("replace")) return replace_field(d);
  if (!d.take("cp_fenceproxy")) d.refuse();
  d.ignore_prefixed("");
  meet_whole_warp(d, true);
  d.access(run_publish, Role::kStore, d.address(0, Space::kGlobal), {}, {shared_operand(d, 1)});
  meet_whole_warp(d, true);
}

constexpr Opcode kOpcodes[] = {{"tensormap", Operation::kTensorMap, Cost::kMemory, tensormap}};

}  // namespace

void tensor_copy(Decoder& d) {
  if (d.has("prefetch")) return d.ignore_prefixed("");
  d.ignore_prefixed("L2::");
  d.take("tile");
  const auto last_dimension = d.take_any({"1d", "2d", "3d", "4d", "5d"});
  if (!last_dimension) d.refuse();
  TensorCopy copy{.dimensions = static_cast<unsigned>(*last_dimension) + 1, .loads = d.take_space() == Space::kShared};
  d.take_space();
  if (!d.take(copy.loads ? "mbarrier::complete_tx::bytes" : "bulk_group")) d.refuse();
  if (d.take("reduce")) {
    copy.reduction = take_reduction(d);
    take_order(d, Order::kRelaxed);
  }
  const size_t tensor = copy.loads ? 1 : 0;
  const std::vector<ptx::Operand>& parts = d.operand(tensor).elements;
  if (parts.size() != 2) d.refuse();
  std::vector<Reg> inputs = {shared_operand(d, 1 - tensor)};
  for (const ptx::Operand& coordinate :
       parts[1].kind == ptx::Operand::Kind::kVector ? parts[1].elements : std::vector{parts[1]})
    inputs.push_back(d.input(coordinate, kTypeOf<int32_t>));
  if (inputs.size() != 1 + copy.dimensions) d.refuse();
  if (copy.loads) inputs.push_back(shared_operand(d, 2));
  copy.multicasts = copy.loads && d.take("multicast::cluster");
  if (copy.multicasts) inputs.push_back(d.input(3, kTypeOf<uint16_t>));
  d.site().async = Async::kTensorCopy;
  const Role role = copy.loads ? Role::kLoad : copy.reduction.empty() ? Role::kStore : Role::kAtomic;
  d.access(run_tensor_copy, role, untraceable(d, d.address(tensor, Space::kGeneric)), {}, std::move(inputs)).detail =
      copy;
}

std::vector<Reg> zero_outside_tensor(Decoder& d, const std::vector<Reg>& operands) {
  std::vector<Reg> kept;
  for (const Reg operand : operands)
    d.scalar(zero_if_outside, kept.emplace_back(d.temporary(d.bits(operand))), {operand, operands[0], operands[1]});
  return kept;
}

std::span<const Opcode> tensor_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
