// What the parser promises of any module that it returns.
#pragma once

#include <algorithm>

#include "ptx/module.hpp"

namespace warpwise::ptx {

inline bool is_sound(const Module& module, const Function& function, const Operand& operand) {
  const auto has_name = [&](const auto& entity) { return entity.name == operand.name; };
  switch (operand.kind) {
    case Operand::Kind::kRegister:
      return operand.index < function.registers.size();
    case Operand::Kind::kVariable:
      return operand.index < function.variables.size();
    case Operand::Kind::kLabel:
      return operand.index < function.labels.size();
    case Operand::Kind::kSymbol:
      return std::ranges::any_of(module.variables, has_name) || std::ranges::any_of(module.functions, has_name);
    default:
      return (operand.kind != Operand::Kind::kAddress || !operand.elements.empty()) &&
             std::ranges::all_of(operand.elements, [&](const Operand& e) { return is_sound(module, function, e); });
  }
}

inline bool is_sound(const Module& module) {
  bool sound = true;
  for (size_t i = 0; i < module.lines.size(); ++i) sound &= module.lines[i].inlined_at < static_cast<int64_t>(i);
  for (const Variable& variable : module.variables) {
    sound &= variable.initial.size() <= variable.size;
    for (const Relocation& place : variable.relocations) sound &= place.offset + (place.byte ? 1 : 8) <= variable.size;
  }
  for (const Function& function : module.functions) {
    for (const Label& label : function.labels) {
      sound &= label.instruction <= function.body.size();
      for (const uint32_t target : label.targets) sound &= target < function.labels.size();
    }
    for (const Instruction& instruction : function.body) {
      sound &= instruction.source < static_cast<int64_t>(module.lines.size());
      for (const Operand& operand : instruction.operands) sound &= is_sound(module, function, operand);
    }
  }
  return sound;
}

}  // namespace warpwise::ptx
