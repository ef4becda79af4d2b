#include "perf/model/instruction_cost.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

namespace warpwise::perf {
namespace {

using engine::Cost;
using ptx::Instruction;

bool is_one_of(const Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::find(opcodes, instruction.opcode) != opcodes.end();
}

InstructionCost simple(double device::PerUnit::*unit, double count = 1) {
  InstructionCost cost{.instructions = count};
  cost.passes.*unit = count;
  cost.chain.*unit = 1;
  return cost;
}

// Most copies vanish. Launch constants and parameters often become operands, but an index needs an instruction,
// which takes about as long as a load from shared memory.
InstructionCost copy_cost(const Instruction& instruction) {
  if (instruction.opcode == "ld") return {.instructions = 0.5};
  if (instruction.opcode != "mov" || instruction.operands.size() < 2) return {};
  const ptx::Operand& source = instruction.operands[1];
  if (source.kind != ptx::Operand::Kind::kSpecial) return {};
  if (source.name.starts_with("%n")) return {.instructions = 0.5};
  return {.instructions = 1, .chain = {.shared = 1}};
}

// Multiplications use the float unit at half rate, and additions go to whichever unit is free.
InstructionCost integer_cost(const Instruction& instruction) {
  const bool wide = type_of(instruction).bits == 64;
  if (is_one_of(instruction, {"mul", "mad"})) {
    const double count = wide ? 4 : 1;
    return {count, {.single = 2 * count}, {.integer = wide ? 3.0 : 1.0}};
  }
  if (instruction.opcode == "cvt") return {.instructions = 0.5};
  if (type_of(instruction).kind == ptx::Type::Class::kPredicate) return {};  // Comparisons combine predicates too.
  const double count = wide ? 2 : 1;
  return {
      count, {.integer = is_one_of(instruction, {"add", "sub"}) ? 0.4 * count : count}, {.integer = wide ? 1.5 : 1}};
}

// There is no integer divider: ptxas refines a float reciprocal.
InstructionCost integer_division_cost(const Instruction& instruction, bool fixed_divisor) {
  if (type_of(instruction).bits == 64)
    return {90, {.integer = 40, .single = 60, .special = 4}, {.integer = 60, .special = 3}};
  if (fixed_divisor) return {11, {.integer = 5, .single = 8}, {.integer = 13}};
  return {18, {.integer = 6, .single = 12, .special = 3}, {.integer = 17, .special = 3}};
}

InstructionCost float_cost(const Instruction& instruction) {
  if (is_one_of(instruction, {"neg", "abs"})) return {};  // Modifiers of the next instruction's operand.
  const bool compares = is_one_of(instruction, {"setp", "set", "selp", "min", "max", "copysign", "testp"});
  return simple(compares ? &device::PerUnit::integer : &device::PerUnit::single);
}

// Without .ftz, operands are scaled around the unit to keep subnormal numbers.
InstructionCost special_cost(const Instruction& instruction) {
  if (type_of(instruction).kind != ptx::Type::Class::kFloat) return simple(&device::PerUnit::special);
  const double scaling = is_one_of(instruction, {"sin", "cos", "div"}) ? 1 : has_modifier(instruction, "ftz") ? 0 : 3;
  return {1 + scaling, {.single = scaling, .special = 1}, {.single = scaling, .special = 1}};
}

InstructionCost conversion_cost(const Instruction& instruction) {
  const ptx::Type source = type_of(instruction);
  if (has_modifier(instruction, "f64")) return simple(&device::PerUnit::special);
  const bool rounds_to_integer = std::ranges::any_of(instruction.modifiers, [](const std::string& modifier) {
    return modifier.size() == 3 && modifier.starts_with('r') && modifier.ends_with('i');
  });
  if (rounds_to_integer) return simple(&device::PerUnit::special);
  const bool between_integers = source.kind != ptx::Type::Class::kFloat && !has_modifier(instruction, "f32");
  return between_integers ? integer_cost(instruction) : simple(&device::PerUnit::integer);
}

// The wait for global memory is the schedule's business, since it depends on the caches.
InstructionCost memory_cost(const Instruction& instruction, bool fixed_address) {
  if (has_modifier(instruction, "param")) return copy_cost(instruction);
  if (has_modifier(instruction, "const")) {
    return fixed_address ? InstructionCost{} : InstructionCost{1, {.constant = 1}, {.constant = 1}};
  }
  if (has_modifier(instruction, "local")) return {1, {.shared = 1}, {.shared = 1.5}};
  return {.instructions = 1, .chain = {.shared = has_modifier(instruction, "shared") ? 1.0 : 0.0}};
}

InstructionCost atomic_cost(const Instruction& instruction) {
  if (!has_modifier(instruction, "shared")) return {.instructions = 1};
  if (!retries_on_conflict(instruction)) return {.instructions = 1, .chain = {.shared = 1}};
  return {12, {.branch = 2}, {.single = 2, .shared = 6, .branch = 3}};
}

// One pass is a product of 16 x 8 x 8, and a modifier such as m16n16k16 gives this one's size.
InstructionCost matrix_cost(const Instruction& instruction) {
  double passes = 1;
  for (const std::string& modifier : instruction.modifiers) {
    const size_t n = modifier.find('n'), k = modifier.find('k');
    if (modifier.size() < 6 || modifier[0] != 'm' || std::isdigit(modifier[1]) == 0 || n >= k || k == modifier.npos)
      continue;
    const auto after = [&](size_t letter) { return std::strtod(&modifier[letter + 1], nullptr); };
    passes = after(0) * after(n) * after(k) / (16 * 8 * 8);
  }
  if (!instruction.opcode.ends_with("mma") || has_modifier(instruction, "load") || has_modifier(instruction, "store")) {
    return {.instructions = 4, .chain = {.shared = 1}};
  }
  return {passes / 2, {.matrix = passes}, {.matrix = 1}};
}

InstructionCost branch_cost(const Instruction& instruction) {
  if (instruction.opcode == "bra" && !instruction.guard) return {};  // Mostly gone once the blocks are laid out.
  if (is_one_of(instruction, {"ret", "exit"}) && !instruction.guard) return {.instructions = 1};
  return simple(&device::PerUnit::branch);
}

}  // namespace

bool has_modifier(const Instruction& instruction, std::string_view modifier) {
  return std::ranges::any_of(instruction.modifiers,
                             [&](std::string_view own) { return own.substr(0, own.find("::")) == modifier; });
}

bool retries_on_conflict(const Instruction& instruction) {
  return is_one_of(instruction, {"atom", "red"}) && has_modifier(instruction, "shared") &&
         type_of(instruction).kind == ptx::Type::Class::kFloat;
}

ptx::Type type_of(const Instruction& instruction) {
  if (instruction.modifiers.empty()) return {};
  return ptx::parse_type(instruction.modifiers.back()).value_or(ptx::Type{});
}

InstructionCost cost_of(const engine::Site& site, bool fixed_operand) {
  const Instruction& instruction = *site.instruction;
  switch (site.cost) {
    case Cost::kFree:
      return copy_cost(instruction);
    case Cost::kInteger:
    case Cost::kIntegerWide:
      return integer_cost(instruction);
    case Cost::kIntegerDivide:
      return integer_division_cost(instruction, fixed_operand);
    case Cost::kFloat:
      return float_cost(instruction);
    case Cost::kFloatDivide:
      return {11, {.single = 5, .special = 1.5, .branch = 1}, {.single = 5, .special = 1, .branch = 1}};
    case Cost::kDouble:
      return is_one_of(instruction, {"neg", "abs"}) ? InstructionCost{} : simple(&device::PerUnit::double_precision);
    case Cost::kDoubleDivide:
      return {
          22, {.double_precision = 9, .special = 1, .branch = 1}, {.double_precision = 8, .special = 1, .branch = 1}};
    case Cost::kSpecialFunction:
      return special_cost(instruction);
    case Cost::kConvert:
      return conversion_cost(instruction);
    case Cost::kMemory:
      return memory_cost(instruction, fixed_operand);
    case Cost::kAtomic:
      return atomic_cost(instruction);
    case Cost::kTexture:
      return simple(&device::PerUnit::texture);
    case Cost::kShuffle:
      return simple(&device::PerUnit::shuffle);
    case Cost::kBarrier:
      return has_modifier(instruction, "warp") ? InstructionCost{1} : simple(&device::PerUnit::barrier);
    case Cost::kFence:
      return {.instructions = 2};
    case Cost::kBranch:
      return branch_cost(instruction);
    case Cost::kMatrix:
      return matrix_cost(instruction);
  }
  return {};
}

}  // namespace warpwise::perf
