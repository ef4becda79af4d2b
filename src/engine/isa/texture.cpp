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
  Value value() { return warp_.get(*next_++, lane_); }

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
    const uint64_t* all = warp.cells<uint64_t>(warp.code->registers[handles].place);
    const LaneMask same = lanes & lanes_where<uint64_t>([=](unsigned lane) { return all[lane] == handle; });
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

inline void read_lookups(const Op& op, const Warp& warp, const Texture& texture, Lookups& lookups) {
  const auto form = std::bit_cast<Form>(op.node->mode);
  const Reg* next = op.node->inputs.data() + 1;
  const auto take = [&]<class T>(T) { return warp.cells<T>(warp.code->registers[*next++].place); };
  const auto copy = [&]<class T>(PerLane<T>& to) {
    for_all_lanes([&, from = take(T{})](unsigned lane) { to[lane] = from[lane]; });
  };
  using enum Lookups::Kind;
  lookups.kind = form.gathers ? kGather : form.integer ? kFetch : kSample;
  lookups.dimensions = form.dimensions;
  if (form.layered) copy(lookups.layer);
  for (unsigned axis = 0; axis < form.dimensions; ++axis)
    form.integer ? copy(lookups.offset[axis]) : copy(lookups.position[axis]);
  if (form.cube) project_on_cube(texture, lookups);
  if (form.level == Level::kGiven) copy(lookups.level);
  if (form.level == Level::kFromGradients) {
    PerLane<std::array<Vector3, 2>> gradients{};
    for (unsigned at = 0; at < 2U * form.dimensions; ++at) {
      const float* from = take(float{});
      for (unsigned lane : EachLane(lookups.lanes))
        gradients[lane][at / form.dimensions][at % form.dimensions] = from[lane];
    }
    for (unsigned lane : EachLane(lookups.lanes))
      lookups.level[lane] = level_for_gradients(texture, form.dimensions, gradients[lane][0], gradients[lane][1]);
  }
  for (unsigned axis = 0; form.offsets && axis < form.dimensions; ++axis) {
    for_all_lanes([&, from = take(uint32_t{})](unsigned lane) { lookups.offset[axis][lane] += from[lane]; });
  }
}

[[gnu::noinline]] void load_unset_texels(const Op& op, Warp& warp, const TexelFormat& format, const Access& access,
                                         size_t number, Tap& tap) {
  const auto form = std::bit_cast<Form>(op.node->mode);
  for (unsigned lane : EachLane(access.lanes)) {
    const Datum datum = read_datum(op, warp, access, lane);
    for (unsigned word = 0; 4 * word < access.width; ++word) tap.words[word][lane] = datum.get(4 * word, 4).bits;
    for (unsigned channel = 0; channel < format.channels; ++channel) {
      const Unset unset = datum.get(channel * format.channel_bytes, format.channel_bytes).unset;
      if (unset.bits == 0 || (form.gathers && channel != form.channel)) continue;
      const Reg output = op.node->outputs[form.gathers ? number : channel];
      warp.unset.set(warp.code->registers[output], lane, {~uint32_t{0}, unset.origin});
    }
  }
}

// The same tap of every lane is one access. A lane that faults gets zeros.
inline void load_tap(const Op& op, Warp& warp, const TexelFormat& format, size_t number, Tap& tap) {
  const LaneMask nowhere = lanes_where<uint64_t>([&](unsigned lane) { return tap.addresses[lane] / 2 == 0; });
  Request request;
  request.space = Space::kGlobal;
  request.width = format.bytes();
  request.lanes = tap.lanes & ~nowhere;
  for_all_lanes([&](unsigned lane) { request.addresses[lane] = tap.addresses[lane]; });
  const unsigned words = (request.width + 3) / 4;
  for (unsigned word = 0; word < words; ++word) simd::fill<sizeof tap.words[0]>(&tap.words[word], 0);
  for (const Access& access : resolve(op, warp, request)) {
    announce(*warp.block, access);
    if (!is_set(access)) {
      load_unset_texels(op, warp, format, access, number, tap);
      continue;
    }
    for (unsigned word = 0; word < words; ++word) {
      const uint8_t* from = access.storage->bytes() + access.base + 4 * word;
      const auto gather = [&]<class T>(T) {
        for_all_lanes([&](unsigned lane) {
          tap.words[word][lane] |=
              *reinterpret_cast<const T*>(from + access.offsets[lane]) & lane_filter<uint32_t>(access.lanes, lane);
        });
      };
      access.width == 1 ? gather(uint8_t{}) : access.width == 2 ? gather(uint16_t{}) : gather(uint32_t{});
    }
  }
}

void run_lookup(const Op& op, Warp& warp, LaneMask all_lanes) {
  const auto form = std::bit_cast<Form>(op.node->mode);
  const VectorPath path = warp.block->grid->machine.options().vector_path;
  for_each_object(op, warp, all_lanes, false, [&](const Texture& texture, LaneMask lanes) {
    Lookups lookups{.lanes = lanes};
    read_lookups(op, warp, texture, lookups);
    Taps taps;
    find_taps(path, texture, lookups, taps);
    for (Reg output : op.node->outputs) {
      if (warp.unset.any()) warp.unset.clear(warp.code->registers[output], lanes);
    }
    for (size_t tap = 0; tap < taps.count; ++tap) load_tap(op, warp, texture.format, tap, taps.all[tap]);
    for (unsigned output = 0; output < kChannels; ++output) {
      PerLane<uint32_t> results;
      if (form.gathers) {
        read_channel(path, texture, taps.all[output], form.channel, results);
      } else {
        blend_channel(path, texture, taps.used(), output, results);
      }
      write_lanes<uint32_t>(warp, op.at[output], lanes, [&](unsigned lane) { return results[lane]; });
    }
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
  emit_access(d, d.handler<run_lookup>(), form, std::move(outputs), inputs, inputs.size());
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
  if (form.cube || width > sizeof(Datum::bytes) || !std::has_single_bit(width)) d.refuse();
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
