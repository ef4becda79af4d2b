// Shadows are exact to the bit where bits are only moved, masked or compared, since compilers pack padding and
// bit-fields into the same registers as real data. For arithmetic they err towards unset, as MemorySanitizer's do.
#include "engine/unset.hpp"

#include <algorithm>

#include "engine/grid.hpp"

namespace warpwise::engine {
namespace {

enum KeyKind : uint32_t { kFromAllocation, kFromVariable, kFromSite, kComputed };

constexpr uint64_t kEveryBit = ~uint64_t{0};
using LaneShadows = std::array<Unset, kLanes>;

uint64_t upward(uint64_t bits) { return bits | (0 - bits); }

// Remembers the last answer, since the lanes of one instruction nearly always ask the same question.
class Computer {
 public:
  Computer(const Op& op, const Warp& warp) : op_(op), warp_(warp) {}
  Unset operator()(uint64_t bits, unsigned lane, OriginId from) {
    if (bits == 0) return {};
    if (to_ == 0 || from != from_) to_ = origin_computed(op_, warp_, lane, from_ = from);
    return {bits, to_};
  }

 private:
  const Op& op_;
  const Warp& warp_;
  OriginId from_ = 0, to_ = 0;
};

// The unset bits of the chosen inputs together, with the origin of the first.
Unset gather(const Node& node, const Warp& warp, unsigned lane, uint32_t chosen = ~0U) {
  Unset all;
  for (size_t at = node.inputs.size(); at-- > 0;) {
    const Unset unset = warp.unset.get(warp.code->registers[node.inputs[at]], lane);
    if (unset.bits != 0 && (at >= 32 || (chosen >> at & 1) != 0)) all = {all.bits | unset.bits, unset.origin};
  }
  return all;
}

Unset masked(const Node& node, const Warp& warp, unsigned lane, Computer& computed) {
  const Value a = warp.get(node.inputs[0], lane), b = warp.get(node.inputs[1], lane);
  const uint64_t flip = node.flow == Flow::kOr ? kEveryBit : 0;
  const uint64_t bits =
      (a.unset.bits & b.unset.bits) | (a.unset.bits & (b.bits ^ flip)) | (b.unset.bits & (a.bits ^ flip));
  const Unset& source = a.unset.bits != 0 ? a.unset : b.unset;
  // `word |= bit` on a word that nothing wrote is a computation; the masking that assigns a bit-field is a copy.
  const bool has_literal = std::ranges::any_of(
      node.inputs, [&](Reg reg) { return warp.code->registers[reg].home == Register::Home::kBlock; });
  const bool computes = !has_literal && source.bits == warp.code->registers[node.inputs[0]].all_bits();
  return computes ? computed(bits, lane, source.origin) : Unset{bits, source.origin};
}

// A compiler tests the top field of a word by comparing the whole word.
bool is_decided(const Node& node, const Warp& warp, unsigned lane) {
  const Value a = warp.get(node.inputs[0], lane), b = warp.get(node.inputs[1], lane);
  if (node.flow == Flow::kEquality) return ((a.bits ^ b.bits) & ~(a.unset.bits | b.unset.bits)) != 0;
  const uint64_t all = warp.code->registers[node.inputs[0]].all_bits();
  const uint64_t sign = node.flow == Flow::kSignedOrder ? all ^ all >> 1 : 0;
  const auto least = [&](const Value& value) { return (value.bits ^ sign) & ~value.unset.bits & all; };
  const auto most = [&](const Value& value) { return ((value.bits ^ sign) | value.unset.bits) & all; };
  return (least(a) < most(b)) == (most(a) < least(b));
}

Unset combined(const Node& node, const Warp& warp, unsigned lane, Computer& computed) {
  if (node.flow == Flow::kAnd || node.flow == Flow::kOr) return masked(node, warp, lane, computed);
  const bool compares = node.flow >= Flow::kEquality && node.flow <= Flow::kSignedOrder;
  if (compares && is_decided(node, warp, lane)) return {};
  const auto is_zero = [&](Reg reg) {
    const Value value = warp.get(reg, lane);
    return value.bits == 0 && value.unset.bits == 0;
  };
  const bool no_product = node.flow == Flow::kProduct && (is_zero(node.inputs[0]) || is_zero(node.inputs[1]));
  const Unset all = gather(node, warp, lane, no_product ? ~3U : ~0U);
  if (all.bits == 0) return {};
  if (node.flow == Flow::kXor) return computed(all.bits, lane, all.origin);
  return computed(node.flow == Flow::kArithmetic || compares ? kEveryBit : upward(all.bits), lane, all.origin);
}

// Runs the op's own handler with one field of each input's shadow in place of its value.
template <class Field>
void move_field(const Op& op, Warp& warp, LaneMask lanes, Field Unset::*field, std::span<LaneShadows> results) {
  const Node& node = *op.node;
  const Code& code = *warp.code;
  Op stand_in = op;
  for (size_t operand = 0; operand < node.outputs.size() + node.inputs.size(); ++operand) {
    const bool is_output = operand < node.outputs.size();
    const size_t input = operand - node.outputs.size();
    if (!is_output && (node.controls >> input & 1) != 0) continue;
    const Reg real = is_output ? node.outputs[operand] : node.inputs[input];
    const Reg scratch = code.stand_in(code.shadow_scratch, operand, real);
    stand_in.at[operand] = code.registers[scratch].place;
    if (is_output) continue;
    for (unsigned lane : EachLane(lanes)) warp.write(scratch, lane, warp.unset.get(code.registers[real], lane).*field);
  }
  stand_in.site = nullptr;  // Tells a shuffle that this is no real run.
  stand_in.run(stand_in, warp, lanes);
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    const Reg scratch = code.stand_in(code.shadow_scratch, at, node.outputs[at]);
    for (unsigned lane : EachLane(lanes)) results[at][lane].*field = warp.read(scratch, lane);
  }
}

void moved(const Op& op, Warp& warp, LaneMask lanes, LaneMask spoiled, std::span<LaneShadows> results) {
  const Node& node = *op.node;
  move_field(op, warp, lanes, &Unset::bits, results);
  const bool by_value = node.flow == Flow::kMoveValues;
  if (by_value) move_field(op, warp, lanes, &Unset::origin, results);
  // A shuffle's other outputs say only where the value came from.
  if (by_value) std::ranges::fill(results.subspan(1), LaneShadows{});
  Computer computed(op, warp);
  for (unsigned lane : EachLane(spoiled)) {
    const Unset control = gather(node, warp, lane, node.controls);
    for (LaneShadows& result : results) {
      if (!by_value) result[lane].origin = gather(node, warp, lane).origin;
      if (control.bits != 0) result[lane] = computed(kEveryBit, lane, control.origin);
    }
  }
}

}  // namespace

void run_with_shadows(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  const std::vector<Register>& registers = warp.code->registers;
  LaneMask spoiled = 0;
  for (Reg input : node.inputs) spoiled |= warp.unset_lanes(input) & lanes;

  if (spoiled == 0 || node.flow == Flow::kClean || node.flow == Flow::kMemory) {
    LaneMask sound = lanes;
    for (unsigned input : EachLane(node.flow == Flow::kMemory ? node.controls : 0)) {
      sound &= ~require_set(op, warp, node.inputs[input], lanes, FaultKind::kUnsetAddress);
    }
    for (Reg output : node.outputs) {
      if (spoiled == 0 || std::ranges::find(node.inputs, output) == node.inputs.end()) {
        warp.unset.clear(registers[output], lanes);
      }
    }
    if (node.flow == Flow::kMemory) warp.block->latest = {};
    if (sound != 0) op.run(op, warp, sound);
    return;
  }

  const bool moves = node.flow == Flow::kMoveBits || node.flow == Flow::kMoveValues;
  std::array<LaneShadows, 4> storage;
  const std::span<LaneShadows> results(storage.data(), moves ? node.outputs.size() : 1);
  Computer computed(op, warp);
  if (moves) {
    moved(op, warp, lanes, spoiled, results);
  } else if (node.flow == Flow::kWholeWarp) {
    const unsigned lane = first_lane(spoiled);
    results[0].fill(computed(kEveryBit, lane, gather(node, warp, lane).origin));
  } else {
    for (unsigned lane : EachLane(spoiled)) results[0][lane] = combined(node, warp, lane, computed);
  }
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    const LaneShadows& result = results[moves ? at : 0];
    for (unsigned lane : EachLane(lanes)) warp.unset.set(registers[node.outputs[at]], lane, result[lane]);
  }
  op.run(op, warp, lanes);
}

LaneMask require_set(const Op& op, Warp& warp, Reg reg, LaneMask lanes, FaultKind kind) {
  const LaneMask unset = warp.unset_lanes(reg) & lanes;
  if (unset == 0) return 0;
  const Register& r = warp.code->registers[reg];
  warp.block->report(
      {.kind = kind, .site = op.site, .lanes = unset, .origin = warp.unset.get(r, first_lane(unset)).origin}, warp);
  if (kind != FaultKind::kUnsetAddress) warp.unset.clear(r, unset);
  return unset;
}

OriginId origin_in_memory(const Op& op, const Warp& warp, LaneMask lanes, const Target& target) {
  const Grid& grid = *warp.block->grid;
  const Site& site = *warp.blame(op.site, lanes);
  const Allocation* allocation = target.allocation;
  const uint64_t variable = uint64_t{target.variable} << 8 | static_cast<uint8_t>(target.space);
  const Origins::Key key{&site, allocation != nullptr ? allocation->serial : variable,
                         allocation != nullptr ? kFromAllocation : kFromVariable};
  return grid.machine.origins().intern(key, [&] {
    return Origin{.source = allocation != nullptr ? Origin::Source::kGlobalMemory : Origin::Source::kBlockMemory,
                  .memory = describe(target, grid.kernel),
                  .serial = allocation != nullptr ? allocation->serial : 0,
                  .loaded_by_library = op.site->in_library(),
                  .allocated_at = allocation != nullptr ? allocation->allocated_at : nullptr,
                  .loaded_at = innermost_line(grid.launch, site),
                  .kernel = grid.kernel.name};
  });
}

OriginId origin_at(const Site& site, const Warp& warp, Origin::Source source) {
  const Grid& grid = *warp.block->grid;
  return grid.machine.origins().intern({&site, static_cast<uint64_t>(source), kFromSite}, [&] {
    return Origin{.source = source,
                  .loaded_by_library = site.in_library(),
                  .loaded_at = innermost_line(grid.launch, site),
                  .kernel = grid.kernel.name};
  });
}

OriginId origin_computed(const Op& op, const Warp& warp, unsigned lane, OriginId from) {
  const Grid& grid = *warp.block->grid;
  Origins& origins = grid.machine.origins();
  if (origins[from].computed) return from;
  const Site& site = *warp.blame(op.site, lane_bit(lane));
  return origins.intern({&site, from, kComputed}, [&] {
    Origin origin = origins[from];
    origin.computed = true;
    origin.computed_at = innermost_line(grid.launch, site);
    origin.kernel = grid.kernel.name;
    return origin;
  });
}

}  // namespace warpwise::engine
