#include "engine/execute/unset.hpp"

#include <algorithm>

#include "engine/execute/grid.hpp"
#include "engine/shadow/unset_rules.hpp"

namespace warpwise::engine {
namespace {

enum KeyKind : uint32_t { kFromAllocation, kFromVariable, kFromSite, kComputed, kGuessed };

using LaneShadows = std::array<Unset, kLanes>;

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

// Runs the op's own handler with one field of each input's shadow in place of its value.
template <class Field>
void move_field(const Op& op, Warp& warp, LaneMask lanes, Field Unset::*field, std::span<LaneShadows> results) {
  const Node& node = *op.node;
  const Code& code = *warp.code;
  Op stand_in = op;
  for (size_t operand = 0; operand < node.outputs.size() + node.inputs.size(); ++operand) {
    const bool is_output = operand < node.outputs.size();
    const size_t input = operand - node.outputs.size();
    if (!is_output && (node.steering >> input & 1) != 0) continue;
    const Reg real = is_output ? node.outputs[operand] : node.inputs[input];
    const Reg scratch = code.stand_in(code.shadow_scratch, operand, real);
    stand_in.at[operand] = code.registers[scratch].place;
    if (is_output) continue;
    for (unsigned lane : EachLane(lanes)) warp.write(scratch, lane, warp.unset.get(code.registers[real], lane).*field);
  }
  warp.moves_shadows = true;
  stand_in.run(stand_in, warp, lanes);
  warp.moves_shadows = false;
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
    const Unset control = unset_inputs(node, warp, lane, node.steering);
    for (LaneShadows& result : results) {
      if (!by_value) result[lane].origin = unset_inputs(node, warp, lane).origin;
      if (control.bits != 0) result[lane] = computed(kEveryBit, lane, control.origin);
    }
  }
}

// An index that has wrapped is a definite value, so an access that it takes out of bounds is a fault in its own right.
bool has_wrapped(const Warp& warp, Reg reg, LaneMask lanes) {
  const Origin::Source source =
      warp.block->grid->machine.origins()[warp.get(reg, first_lane(lanes)).unset.origin].source;
  return source == Origin::Source::kWrappedIndex;
}

// Whether an equality only asks if a compare-and-swap has found what was guessed.
bool tests_guess(const Node& node, const Warp& warp, unsigned lane) {
  const Unset a = warp.get(node.inputs[0], lane).unset, b = warp.get(node.inputs[1], lane).unset;
  const Origins& origins = warp.block->grid->machine.origins();
  return a.bits != 0 && b.bits != 0 && (origins[a.origin].guessed || origins[b.origin].guessed);
}

// An access whose address is unset is made all the same, since the address may be right. If it is wrong, whatever it
// collides with is no second mistake.
void run_unobserved(const Op& op, Warp& warp, LaneMask lanes) {
  Block& block = *warp.block;
  auto global = std::exchange(block.global_observers, {}), shared = std::exchange(block.shared_observers, {});
  op.run(op, warp, lanes);
  block.accesses.forget_latest();
  block.global_observers = std::move(global);
  block.shared_observers = std::move(shared);
}

}  // namespace

void run_with_shadows(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  const std::vector<Register>& registers = warp.code->registers;
  LaneMask spoiled = 0;
  for (Reg input : node.inputs) spoiled |= warp.unset_lanes(input) & lanes;

  if (spoiled == 0 || node.flow == Flow::kClean || node.flow == Flow::kMemory) {
    for (unsigned input : EachLane(node.flow == Flow::kMemory ? node.steering : 0)) {
      const LaneMask unset = require_set(op, warp, node.inputs[input], lanes, FaultKind::kUnsetAddress);
      if (unset != 0 && !has_wrapped(warp, node.inputs[input], unset)) warp.unset_addresses |= unset;
    }
    for (Reg output : node.outputs) {
      if (spoiled == 0 || std::ranges::find(node.inputs, output) == node.inputs.end()) {
        warp.unset.clear(registers[output], lanes);
      }
    }
    if (node.flow == Flow::kMemory) warp.block->accesses.forget_latest();
    const LaneMask astray = node.control == Control::kNone ? warp.unset_addresses : 0;
    if (astray != 0) run_unobserved(op, warp, astray);
    if (astray != lanes) op.run(op, warp, lanes & ~astray);
    warp.unset_addresses = 0;
    return;
  }

  if (node.role == Role::kCopy && registers[node.outputs[0]].bits == registers[node.inputs[0]].bits) {
    warp.unset.copy(registers[node.outputs[0]], registers[node.inputs[0]], lanes);
    return op.run(op, warp, lanes);
  }

  const bool moves = node.flow == Flow::kMoveBits || node.flow == Flow::kMoveValues;
  Computer computed(op, warp);
  const auto result_in = [&](unsigned lane) {
    if (node.flow == Flow::kEquality && tests_guess(node, warp, lane)) return Unset{};
    const Spread spread = spread_in_lane(node, warp, lane);
    return spread.computed ? computed(spread.unset.bits, lane, spread.unset.origin) : spread.unset;
  };
  if (!moves && node.flow != Flow::kWholeWarp && spreads_uniformly(node, warp, spoiled)) {
    const Unset result = result_in(first_lane(spoiled));
    for (Reg output : node.outputs) {
      warp.unset.clear(registers[output], lanes & ~spoiled);
      warp.unset.fill(registers[output], spoiled, result);
    }
    return op.run(op, warp, lanes);
  }

  std::array<LaneShadows, 4> storage;
  const std::span<LaneShadows> results(storage.data(), moves ? node.outputs.size() : 1);
  if (moves) {
    moved(op, warp, lanes, spoiled, results);
  } else if (node.flow == Flow::kWholeWarp) {
    const unsigned lane = first_lane(spoiled);
    results[0].fill(computed(kEveryBit, lane, unset_inputs(node, warp, lane).origin));
  } else {
    for (unsigned lane : EachLane(spoiled)) results[0][lane] = result_in(lane);
  }
  for (size_t at = 0; at < node.outputs.size(); ++at) {
    const LaneShadows& result = results[moves ? at : 0];
    const LaneMask affected = node.flow == Flow::kWholeWarp || node.control == Control::kCollective ? lanes : spoiled;
    warp.unset.clear(registers[node.outputs[at]], lanes & ~affected);
    for (unsigned lane : EachLane(affected)) warp.unset.set(registers[node.outputs[at]], lane, result[lane]);
  }
  op.run(op, warp, lanes);
}

LaneMask require_set(const Op& op, Warp& warp, Reg reg, LaneMask lanes, FaultKind kind) {
  const LaneMask unset = warp.unset_lanes(reg) & lanes;
  if (unset == 0) return 0;
  const Register& r = warp.code->registers[reg];
  if (const LaneMask blamed = unset & ~lanes_on_detour(warp); blamed != 0) {
    const OriginId origin = warp.unset.get(r, first_lane(blamed)).origin;
    warp.block->report({.kind = kind, .site = op.site, .lanes = blamed, .origin = origin}, warp);
  }
  if (kind != FaultKind::kUnsetAddress) warp.unset.clear(r, unset);
  return unset;
}

OriginId origin_in_memory(const Op& op, const Warp& warp, LaneMask lanes, const Target& target, uint64_t offset) {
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
                  .offset = offset,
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

OriginId origin_guessed(const Op& op, const Warp& warp, OriginId from) {
  Origins& origins = warp.block->grid->machine.origins();
  if (origins[from].guessed) return from;
  return origins.intern({op.site, from, kGuessed}, [&] {
    Origin origin = origins[from];
    origin.guessed = true;
    return origin;
  });
}

}  // namespace warpwise::engine
