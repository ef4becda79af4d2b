// Textures and surfaces. Each texel is an ordinary access of global memory, so every check sees it.
#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/execute/access.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/opcodes.hpp"
#include "engine/isa/sampling.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>, kFloat = kTypeOf<float>;

constexpr unsigned kChannels = 4;

enum class Level : uint8_t { kBase, kGiven, kFromGradients };
enum class Edge : uint8_t { kTrap, kClamp, kZero };

// The mode of a node. Its inputs are the handle, the layer, the coordinates, and whatever else this names, in order.
struct Form {
  uint32_t dimensions : 2, layered : 1, cube : 1, integer : 1;
  Level level : 2;
  uint32_t offsets : 1, gathers : 1, channel : 2;
  Edge edge : 2;
  uint32_t value_bytes : 4, unused : 15;
};

// Hands out one lane's inputs in order.
class Operands {
 public:
  Operands(const Op& op, const Warp& warp, unsigned lane) : next_(op.node->inputs.data()), warp_(warp), lane_(lane) {}

  uint64_t bits() { return warp_.read(*next_++, lane_); }
  int32_t integer() { return static_cast<int32_t>(bits()); }
  float real() { return std::bit_cast<float>(integer()); }
  Value value() { return warp_.get(*next_++, lane_); }
  Vector3 vector(unsigned dimensions) {
    Vector3 vector{};
    for (unsigned axis = 0; axis < dimensions; ++axis) vector[axis] = real();
    return vector;
  }

 private:
  const Reg* next_;
  const Warp& warp_;
  unsigned lane_;
};

// Calls `visit(texture, lanes)` for each object that the lanes name. Lanes that name none get zeros.
template <class Visit>
void for_each_object(const Op& op, Warp& warp, LaneMask lanes, bool surface, Visit visit) {
  const Reg handles = op.node->inputs[0];
  while (lanes != 0) {
    const uint64_t handle = warp.read(handles, first_lane(lanes));
    LaneMask same = 0;
    for (unsigned lane : EachLane(lanes)) same |= warp.read(handles, lane) == handle ? lane_bit(lane) : 0;
    lanes &= ~same;
    const Texture* texture = warp.block->grid->machine.textures().find(handle);
    if (texture != nullptr && texture->is_surface == surface) {
      visit(*texture, same);
      continue;
    }
    warp.block->report({.kind = FaultKind::kBadTexture, .site = op.site, .lanes = same, .handle = handle}, warp);
    for (unsigned lane : EachLane(same)) {
      for (Reg output : op.node->outputs) warp.put(output, lane, {});
    }
  }
}

void plan_lookup(const Texture& texture, Form form, Operands in, Taps& taps) {
  in.bits();
  Lookup lookup{form.dimensions};
  if (form.layered) lookup.layer = in.bits();
  if (form.integer) {
    for (unsigned axis = 0; axis < form.dimensions; ++axis) lookup.offset[axis] = in.integer();
  } else {
    for (unsigned axis = 0; axis < form.dimensions; ++axis) lookup.position[axis] = in.real();
  }
  if (form.cube) project_on_cube(texture, lookup);
  if (form.level == Level::kGiven) lookup.level = in.real();
  if (form.level == Level::kFromGradients) {
    const Vector3 along_x = in.vector(form.dimensions), along_y = in.vector(form.dimensions);
    lookup.level = level_for_gradients(texture, form.dimensions, along_x, along_y);
  }
  for (unsigned axis = 0; form.offsets && axis < form.dimensions; ++axis) lookup.offset[axis] += in.integer();
  taps.clear();
  (form.gathers ? gather : form.integer ? fetch : sample)(texture, lookup, taps);
}

// What one lane has loaded.
struct Fetched {
  Taps taps;
  std::array<TexelBytes, Taps::kMost> texels;
  std::array<Unset, kChannels> unset{};  // By output.
};
using FetchedLanes = std::array<Fetched, kLanes>;

void note_unset(const Texture& texture, Form form, size_t tap, const Datum& datum, Fetched& fetched) {
  const uint32_t bytes = texture.format.channel_bytes;
  for (unsigned channel = 0; channel < texture.format.channels; ++channel) {
    const Unset unset = datum.get(channel * bytes, bytes).unset;
    if (unset.bits == 0 || (form.gathers && channel != form.channel)) continue;
    fetched.unset[form.gathers ? tap : channel] = {~uint32_t{0}, unset.origin};
  }
}

// The same tap of every lane is one access. Returns false if no lane has that many.
bool load_tap(const Op& op, Warp& warp, LaneMask lanes, const Texture& texture, size_t tap, FetchedLanes& fetched) {
  Request request{AccessKind::kLoad, Space::kGlobal, texture.format.bytes(), 0, {}};
  bool any = false;
  for (unsigned lane : EachLane(lanes)) {
    if (tap >= fetched[lane].taps.size()) continue;
    any = true;
    fetched[lane].texels[tap] = {};
    request.addresses[lane] = fetched[lane].taps[tap].address;
    if (request.addresses[lane] > Tap::kOutside) request.lanes |= lane_bit(lane);
  }
  for (const Access& access : resolve(op, warp, request)) {
    announce(*warp.block, access);
    const bool set = is_set(access);
    for (unsigned lane : EachLane(access.lanes)) {
      if (set) {
        std::memcpy(&fetched[lane].texels[tap], access.storage->bytes() + access.base + access.offsets[lane],
                    access.width);
      } else {
        const Datum datum = read_datum(op, warp, access, lane);
        fetched[lane].texels[tap] = datum.bytes;
        note_unset(texture, std::bit_cast<Form>(op.node->mode), tap, datum, fetched[lane]);
      }
    }
  }
  return any;
}

void deliver(const Op& op, Warp& warp, LaneMask lanes, const Texture& texture, unsigned output,
             const FetchedLanes& fetched) {
  const auto form = std::bit_cast<Form>(op.node->mode);
  const Register& reg = warp.code->registers[op.node->outputs[output]];
  auto* cells = warp.cells<uint32_t>(reg.place);
  for (unsigned lane : EachLane(lanes)) {
    const auto& [taps, texels, unset] = fetched[lane];
    cells[lane] = form.gathers                       ? read_channel(texture, taps[output], texels[output], form.channel)
                  : output < texture.format.channels ? blend_channel(texture, taps, texels, output)
                                                     : 0;
    if (unset[output].bits != 0 || warp.unset.any()) warp.unset.set(reg, lane, unset[output]);
  }
}

void run_lookup(const Op& op, Warp& warp, LaneMask all_lanes) {
  const auto form = std::bit_cast<Form>(op.node->mode);
  for_each_object(op, warp, all_lanes, false, [&](const Texture& texture, LaneMask lanes) {
    FetchedLanes fetched;
    for (unsigned lane : EachLane(lanes)) plan_lookup(texture, form, {op, warp, lane}, fetched[lane].taps);
    for (size_t tap = 0; load_tap(op, warp, lanes, texture, tap, fetched);) ++tap;
    for (unsigned output = 0; output < kChannels; ++output) deliver(op, warp, lanes, texture, output, fetched);
  });
}

// Empty outside the surface. The first coordinate counts bytes.
std::optional<uint64_t> surface_address(const Texture& surface, Form form, uint32_t width, Operands& in) {
  const Image& image = surface.levels[0];
  std::array<int64_t, 3> at{0, 0, form.layered ? static_cast<uint32_t>(in.bits()) : 0};
  for (unsigned axis = 0; axis < form.dimensions; ++axis) at[axis] = in.integer();
  const std::array<int64_t, 3> last = {int64_t{image.size[0]} * surface.format.bytes() - width, image.size[1] - 1,
                                       image.size[2] - 1};
  for (unsigned axis = 0; axis < at.size(); ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (form.edge != Edge::kClamp || last[axis] < 0) return std::nullopt;
    at[axis] = at[axis] < 0 ? 0 : last[axis];
  }
  return image.row(at[1], at[2]) + at[0];
}

void access_surface(const Op& op, Warp& warp, LaneMask lanes, const Texture& surface) {
  const Node& node = *op.node;
  const auto form = std::bit_cast<Form>(node.mode);
  const bool stores = node.outputs.empty();
  const size_t values = stores ? node.inputs.size() - 1 - form.layered - form.dimensions : node.outputs.size();
  const uint32_t bytes = form.value_bytes, width = bytes * values;
  Request request{stores ? AccessKind::kStore : AccessKind::kLoad, Space::kGlobal, width, 0, {}};
  Data data;
  for (unsigned lane : EachLane(lanes)) {
    Operands in(op, warp, lane);
    in.bits();
    const auto address = surface_address(surface, form, width, in);
    request.lanes |= address ? lane_bit(lane) : 0;
    request.addresses[lane] = address.value_or(0);
    for (size_t at = 0; stores && at < values; ++at) data[lane].put(at * bytes, bytes, in.value());
  }
  if (const LaneMask outside = lanes & ~request.lanes; outside != 0 && form.edge == Edge::kTrap) {
    const Allocation* array = warp.block->grid->machine.memory().find(surface.levels[0].address);
    warp.block->grid->set_error(DeviceError::kIllegalAddress);
    warp.block->report(
        {FaultKind::kOutsideSurface, op.site, 0, 0, outside, request.kind, width, 0, {Space::kGlobal, array}}, warp);
  }
  if (stores) return store_data(op, warp, request, data);
  load_data(op, warp, request, data);
  for (unsigned lane : EachLane(lanes)) {
    for (size_t at = 0; at < values; ++at) warp.put(node.outputs[at], lane, data[lane].get(at * bytes, bytes));
  }
}

void run_surface(const Op& op, Warp& warp, LaneMask all_lanes) {
  for_each_object(op, warp, all_lanes, true,
                  [&](const Texture& surface, LaneMask lanes) { access_surface(op, warp, lanes, surface); });
}

// The mode is an axis, or 3 for the number of levels.
template <bool kSurface>
void run_query(const Op& op, Warp& warp, LaneMask all_lanes) {
  for_each_object(op, warp, all_lanes, kSurface, [&](const Texture& texture, LaneMask lanes) {
    const uint64_t answer = texture.levels[0].size[op.node->mode];
    for (unsigned lane : EachLane(lanes)) warp.put(op.node->outputs[0], lane, {answer, {}});
  });
}

// Adds the first `count` elements of a vector, or a lone operand. Any others are padding, and may be unset.
void add_inputs(Decoder& d, const ptx::Operand& operand, size_t first, size_t count, Type type,
                std::vector<Reg>& inputs) {
  const auto elements =
      operand.kind == ptx::Operand::Kind::kVector ? std::span(operand.elements) : std::span(&operand, 1);
  if (elements.size() < first + count) d.refuse();
  for (const ptx::Operand& element : elements.subspan(first, count)) inputs.push_back(d.input(element, type));
}

Form take_geometry(Decoder& d) {
  const auto geometry = d.take_any({"1d", "2d", "3d", "cube", "a1d", "a2d", "", "acube"});
  if (!geometry) d.refuse();
  const bool cube = *geometry % 4 == 3;
  return {.dimensions = cube ? 3U : static_cast<uint32_t>(*geometry % 4 + 1), .layered = *geometry >= 4, .cube = cube};
}

// The handle, the layer and the coordinates, from [handle, {coordinates}].
std::vector<Reg> place_inputs(Decoder& d, size_t index, Form form, Type coordinate) {
  const ptx::Operand& place = d.operand(index);
  if (place.kind != ptx::Operand::Kind::kAddress || place.elements.size() != 2) d.refuse();
  std::vector<Reg> inputs = {d.input(place.elements[0], kTypeOf<uint64_t>)};
  add_inputs(d, place.elements[1], 0, form.layered, kWord, inputs);
  add_inputs(d, place.elements[1], form.layered, form.dimensions, coordinate, inputs);
  return inputs;
}

// The first `steering` inputs must be set.
void emit_access(Decoder& d, Handler run, Form form, std::vector<Reg> outputs, std::vector<Reg> inputs,
                 size_t steering) {
  const Role role = outputs.empty() ? Role::kStore : Role::kLoad;
  Node& node =
      d.access(run, role, {inputs[0], 0, Space::kGlobal}, std::move(outputs), {inputs.begin() + 1, inputs.end()});
  node.mode = std::bit_cast<uint32_t>(form);
  node.steering = lanes_below(steering);
}

void lookup(Decoder& d, Form form) {
  if (!d.take("v4") || d.operand(0).kind != ptx::Operand::Kind::kVector) d.refuse();
  const Type result = d.take_type(), coordinate = d.take_type();
  form.integer = coordinate != kFloat;
  if (result.bits != 32 || (form.cube && (form.integer || form.level == Level::kFromGradients))) d.refuse();
  std::vector<Reg> inputs = place_inputs(d, 1, form, coordinate);
  size_t next = 2;
  if (form.level == Level::kGiven) {
    if (form.integer) d.refuse();
    inputs.push_back(d.input(next++, kFloat));
  }
  for (; form.level == Level::kFromGradients && next < 4; ++next)
    add_inputs(d, d.operand(next), 0, form.dimensions, kFloat, inputs);
  form.offsets = next < d.operand_count() && d.operand(next).kind == ptx::Operand::Kind::kVector;
  if (form.offsets) add_inputs(d, d.operand(next++), 0, form.dimensions, kWord, inputs);
  std::vector<Reg> outputs = d.outputs(0, result);
  if (next != d.operand_count() || outputs.size() != kChannels)
    d.refuse();  // What is left would be a depth comparison.
  emit_access(d, run_lookup, form, std::move(outputs), inputs, inputs.size());
}

void tex(Decoder& d) {
  Form form = take_geometry(d);
  form.level = static_cast<Level>(d.take_any({"base", "level", "grad"}).value_or(0));
  lookup(d, form);
}

void tld4(Decoder& d) {
  Form form = take_geometry(d);
  form.gathers = true;
  form.channel = d.take_any({"r", "g", "b", "a"}).value_or(0);
  lookup(d, form);
}

template <bool kStores>
void surface_access(Decoder& d) {
  if (!d.take("b")) d.refuse();
  Form form = take_geometry(d);
  form.edge = static_cast<Edge>(d.take_any({"trap", "clamp", "zero"}).value_or(0));
  d.take_any({"ca", "cg", "cs", "cv", "wb", "wt"});
  d.take_any({"v2", "v4"});
  const Type type = d.take_type();
  form.value_bytes = type.bytes();
  std::vector<Reg> inputs = place_inputs(d, kStores ? 0 : 1, form, kWord);
  const size_t steering = inputs.size();
  const std::vector<Reg> values = kStores ? d.inputs(1, type) : d.outputs(0, type);
  const size_t width = values.size() * type.bytes();
  if (form.cube || width > sizeof(TexelBytes) || !std::has_single_bit(width)) d.refuse();
  if (kStores) inputs.insert(inputs.end(), values.begin(), values.end());
  emit_access(d, run_surface, form, kStores ? std::vector<Reg>{} : values, inputs, steering);
}

template <bool kSurface>
void query(Decoder& d) {
  const auto what = d.take_any({"width", "height", "depth"});
  if (!what || !d.take("b32")) d.refuse();
  Node& node = d.emit(run_query<kSurface>, {d.output(0, kWord)}, {d.address(1, Space::kGlobal).base}, Flow::kMemory);
  node.mode = *what;
  node.steering = 1;
}

constexpr Opcode kOpcodes[] = {
    {"tex", Operation::kTexture, Cost::kTexture, tex},
    {"tld4", Operation::kTexture, Cost::kTexture, tld4},
    {"txq", Operation::kTexture, Cost::kTexture, query<false>},
    {"suld", Operation::kSurface, Cost::kTexture, surface_access<false>},
    {"sust", Operation::kSurface, Cost::kTexture, surface_access<true>},
    {"suq", Operation::kSurface, Cost::kTexture, query<true>},
};

}  // namespace

std::span<const Opcode> texture_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
