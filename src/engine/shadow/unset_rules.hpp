// Which bits of a result are unset, given those of its inputs.
//
// Shadows are exact to the bit where bits are only moved, masked or compared, since compilers pack padding and
// bit-fields into the same registers as real data. For arithmetic they err towards unset, as MemorySanitizer's do.
#pragma once

#include <algorithm>

#include "engine/shadow/registers.hpp"

namespace warpwise::engine {

inline constexpr uint64_t kEveryBit = ~uint64_t{0};

struct Spread {
  Unset unset;            // With the origin of an input.
  bool computed = false;  // Unset bits were used, and not merely copied.
};

// The unset bits of the chosen inputs together, with the origin of the first.
inline Unset unset_inputs(const Node& node, const Registers& registers, unsigned lane, uint32_t chosen = ~0U) {
  Unset all;
  for (size_t at = node.inputs.size(); at-- > 0;) {
    const Unset unset = registers.unset.get(registers.code->registers[node.inputs[at]], lane);
    if (unset.bits != 0 && (at >= 32 || (chosen >> at & 1) != 0)) all = {all.bits | unset.bits, unset.origin};
  }
  return all;
}

inline Spread through_mask(const Node& node, const Registers& registers, unsigned lane) {
  const Value a = registers.get(node.inputs[0], lane), b = registers.get(node.inputs[1], lane);
  const uint64_t flip = node.flow == Flow::kOr ? kEveryBit : 0;
  const uint64_t bits =
      (a.unset.bits & b.unset.bits) | (a.unset.bits & (b.bits ^ flip)) | (b.unset.bits & (a.bits ^ flip));
  const Unset& source = a.unset.bits != 0 ? a.unset : b.unset;
  // `word |= bit` on a word that nothing wrote is a computation; the masking that assigns a bit-field is a copy.
  const bool has_literal = std::ranges::any_of(
      node.inputs, [&](Reg reg) { return registers.code->registers[reg].home == Register::Home::kBlock; });
  const bool computes = !has_literal && source.bits == registers.code->registers[node.inputs[0]].all_bits();
  return {{bits, source.origin}, computes};
}

// A compiler tests the top field of a word by comparing the whole word.
inline bool is_decided(const Node& node, const Registers& registers, unsigned lane) {
  const Value a = registers.get(node.inputs[0], lane), b = registers.get(node.inputs[1], lane);
  if (node.flow == Flow::kEquality) return ((a.bits ^ b.bits) & ~(a.unset.bits | b.unset.bits)) != 0;
  const uint64_t all = registers.code->registers[node.inputs[0]].all_bits();
  const uint64_t sign = node.flow == Flow::kSignedOrder ? all ^ all >> 1 : 0;
  const auto least = [&](const Value& value) { return (value.bits ^ sign) & ~value.unset.bits & all; };
  const auto most = [&](const Value& value) { return ((value.bits ^ sign) | value.unset.bits) & all; };
  return (least(a) < most(b)) == (most(a) < least(b));
}

inline bool is_comparison(Flow flow) { return flow >= Flow::kEquality && flow <= Flow::kSignedOrder; }

// Whether `spread_in_lane` gives the same in all these lanes, as it mostly does where a whole buffer is unset.
inline bool spreads_uniformly(const Node& node, const Registers& registers, LaneMask lanes) {
  if (is_comparison(node.flow) || node.flow == Flow::kAnd || node.flow == Flow::kOr) return false;
  for (Reg input : node.inputs) {
    if (!registers.unset.is_uniform(registers.code->registers[input], lanes)) return false;
  }
  for (size_t factor = 0; node.flow == Flow::kProduct && factor < 2; ++factor) {
    if ((registers.unset_lanes(node.inputs[factor]) & lanes) != 0) continue;
    for (unsigned lane : EachLane(lanes)) {
      if (registers.read(node.inputs[factor], lane) == 0) return false;
    }
  }
  return true;
}

// For every Flow that computes a lane's result from that lane's inputs alone.
inline Spread spread_in_lane(const Node& node, const Registers& registers, unsigned lane) {
  if (node.flow == Flow::kAnd || node.flow == Flow::kOr) return through_mask(node, registers, lane);
  const bool compares = is_comparison(node.flow);
  if (compares && is_decided(node, registers, lane)) return {};
  const auto is_zero = [&](Reg reg) {
    const Value value = registers.get(reg, lane);
    return value.bits == 0 && value.unset.bits == 0;
  };
  const bool no_product = node.flow == Flow::kProduct && (is_zero(node.inputs[0]) || is_zero(node.inputs[1]));
  const Unset all = unset_inputs(node, registers, lane, no_product ? ~3U : ~0U);
  if (all.bits == 0) return {};
  if (node.flow == Flow::kXor) return {all, true};
  const uint64_t upward = all.bits | (0 - all.bits);
  return {{node.flow == Flow::kArithmetic || compares ? kEveryBit : upward, all.origin}, true};
}

}  // namespace warpwise::engine
