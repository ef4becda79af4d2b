#include "perf/code/instruction_cost.hpp"

namespace warpwise::perf {
namespace {

using engine::Cost;
using engine::Facts;
using engine::Modifier;
using engine::Operation;

InstructionCost simple(double device::PerUnit::*unit, double count = 1) {
  InstructionCost cost{.instructions = count};
  cost.passes.*unit = count;
  cost.chain.*unit = 1;
  return cost;
}

// Most copies vanish. Launch constants and parameters often become operands, but an index needs an instruction,
// which takes about as long as a load from shared memory.
InstructionCost copy_cost(const engine::Site& site) {
  const Facts& facts = site.facts;
  if (facts.is(Operation::kLoad)) return {.instructions = 0.5};
  if (!facts.is(Operation::kMove) || site.instruction->operands.size() < 2) return {};
  const ptx::Operand& source = site.instruction->operands[1];
  if (source.kind != ptx::Operand::Kind::kSpecial) return {};
  if (source.name.starts_with("%n")) return {.instructions = 0.5};
  return {.instructions = 1, .chain = {.shared = 1}};
}

// Multiplications use the float unit at half rate, and additions go to whichever unit is free.
InstructionCost integer_cost(const Facts& facts) {
  const bool wide = facts.type.bits == 64;
  if (facts.is(Operation::kMultiply, Operation::kMultiplyAdd)) {
    const double count = wide ? 4 : 1;
    return {count, {.single = count, .multiply = count}, {.integer = wide ? 3.0 : 1.0}};
  }
  if (facts.is(Operation::kConvert)) return {.instructions = 0.5};
  if (facts.type.kind == ptx::Type::Class::kPredicate) return {};  // Comparisons combine predicates too.
  const double count = wide ? 2 : 1;
  return {count,
          {.integer = facts.is(Operation::kAdd, Operation::kSubtract) ? 0.4 * count : count},
          {.integer = wide ? 1.5 : 1}};
}

// There is no integer divider: ptxas refines a float reciprocal.
InstructionCost integer_division_cost(const Facts& facts, bool fixed_divisor) {
  if (facts.type.bits == 64)
    return {90, {.integer = 40, .single = 30, .multiply = 30, .special = 4}, {.integer = 60, .special = 3}};
  if (fixed_divisor) return {11, {.integer = 5, .single = 4, .multiply = 4}, {.integer = 13}};
  return {18, {.integer = 6, .single = 6, .multiply = 6, .special = 3}, {.integer = 17, .special = 3}};
}

InstructionCost float_cost(const Facts& facts) {
  if (facts.is(Operation::kNegate, Operation::kAbsolute)) return {};  // Modifiers of the next instruction's operand.
  const bool compares =
      facts.is(Operation::kCompare, Operation::kSelect, Operation::kMinimum, Operation::kMaximum, Operation::kCopySign);
  return simple(compares ? &device::PerUnit::integer : &device::PerUnit::single);
}

// Without .ftz, operands are scaled around the unit to keep subnormal numbers.
InstructionCost special_cost(const Facts& facts) {
  if (facts.type.kind != ptx::Type::Class::kFloat) return simple(&device::PerUnit::special);
  const double scaling = facts.is(Operation::kSine, Operation::kCosine, Operation::kDivide) ? 1
                         : facts.has(Modifier::kFlushToZero)                                ? 0
                                                                                            : 3;
  return {1 + scaling, {.single = scaling, .special = 1}, {.single = scaling, .special = 1}};
}

InstructionCost conversion_cost(const Facts& facts) {
  constexpr ptx::Type kSingle{ptx::Type::Class::kFloat, 32}, kDouble{ptx::Type::Class::kFloat, 64};
  if (facts.type == kDouble || facts.result_type == kDouble) return simple(&device::PerUnit::wide_conversion);
  if (facts.has(Modifier::kRoundToInteger)) return simple(&device::PerUnit::special);
  const bool between_integers = facts.type.kind != ptx::Type::Class::kFloat && facts.result_type != kSingle;
  return between_integers ? integer_cost(facts) : simple(&device::PerUnit::integer);
}

// The wait for global memory is the schedule's business, since it depends on the caches.
InstructionCost memory_cost(const engine::Site& site, bool fixed_address) {
  const Facts& facts = site.facts;
  if (facts.has(Modifier::kParam)) return copy_cost(site);
  if (facts.has(Modifier::kConst)) {
    return fixed_address ? InstructionCost{} : InstructionCost{1, {.constant = 1}, {.constant = 1}};
  }
  if (facts.has(Modifier::kLocal)) return {.instructions = 1, .chain = {.shared = 1.5}};
  return {.instructions = 1, .chain = {.shared = facts.has(Modifier::kShared) ? 1.0 : 0.0}};
}

InstructionCost atomic_cost(const Facts& facts) {
  if (!facts.has(Modifier::kShared)) return {.instructions = 1};
  if (!retries_on_conflict(facts)) return {.instructions = 1, .chain = {.shared = 1}};
  return {5, {.branch = 1}, {.single = 2, .shared = 2, .branch = 1}};
}

// One pass is a product of 16 x 8 x 8 halves. The rate falls with the width of the factors, and doubles have their own.
InstructionCost matrix_cost(const Facts& facts) {
  const unsigned m = facts.matrix.m, n = facts.matrix.n, k = facts.matrix.k / (facts.has(Modifier::kSparse) ? 2 : 1);
  if (facts.is(Operation::kWgmma)) return {.instructions = 1};
  constexpr size_t kRegistersOfTf32 = 10;  // At k = 8, halves take fewer.
  const bool is_tf32 =
      k == 4 || (k == 8 && facts.inputs.size() >= kRegistersOfTf32 + (facts.has(Modifier::kSparse) ? 2 : 0));
  const double narrowness = facts.type.bits == 64                         ? 1.0 / 16
                            : facts.type.kind != ptx::Type::Class::kFloat ? 2
                            : is_tf32                                     ? 0.5
                                                                          : 1;
  const double passes = k != 0 ? 1.0 * m * n * k / (16 * 8 * 8) / narrowness : 1;
  if (facts.has(Modifier::kLoad) || facts.has(Modifier::kStore)) {
    return {.instructions = 4, .chain = {.shared = 1}};
  }
  return {passes / 2, {.matrix = passes}, {.matrix = 1}};
}

InstructionCost branch_cost(const Facts& facts, bool guarded) {
  if (facts.is(Operation::kBranch) && !guarded) return {};  // Mostly gone once the blocks are laid out.
  if (facts.is(Operation::kReturn, Operation::kExit) && !guarded) return {.instructions = 1};
  return simple(&device::PerUnit::branch);
}

}  // namespace

bool retries_on_conflict(const Facts& facts) {
  return facts.is(Operation::kAtomic) && facts.has(Modifier::kShared) && facts.type.kind == ptx::Type::Class::kFloat;
}

InstructionCost cost_of(const engine::Site& site, bool fixed_operand) {
  const Facts& facts = site.facts;
  switch (site.cost) {
    case Cost::kFree:
      return copy_cost(site);
    case Cost::kInteger:
    case Cost::kIntegerWide:
      return integer_cost(facts);
    case Cost::kIntegerDivide:
      return integer_division_cost(facts, fixed_operand);
    case Cost::kFloat:
      return float_cost(facts);
    case Cost::kFloatDivide:
      return {11, {.single = 5, .special = 1.5, .branch = 1}, {.single = 5, .special = 1, .branch = 1}};
    case Cost::kDouble:
      return facts.is(Operation::kNegate, Operation::kAbsolute) ? InstructionCost{}
                                                                : simple(&device::PerUnit::double_precision);
    case Cost::kDoubleDivide:
      return {
          22, {.double_precision = 9, .special = 1, .branch = 1}, {.double_precision = 8, .special = 1, .branch = 1}};
    case Cost::kSpecialFunction:
      return special_cost(facts);
    case Cost::kConvert:
      return conversion_cost(facts);
    case Cost::kMemory:
      return memory_cost(site, fixed_operand);
    case Cost::kAtomic:
      return atomic_cost(facts);
    case Cost::kTexture:
      return simple(&device::PerUnit::texture);
    case Cost::kShuffle:
      return simple(&device::PerUnit::shuffle);
    case Cost::kBarrier:
      return facts.has(Modifier::kWarp) ? InstructionCost{1} : simple(&device::PerUnit::barrier);
    case Cost::kFence:
      return {.instructions = 2};
    case Cost::kBranch:
      return branch_cost(facts, site.instruction->guard.has_value());
    case Cost::kMatrix:
      return matrix_cost(facts);
  }
  return {};
}

}  // namespace warpwise::perf
