#include "instruction_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/isa/opcodes.hpp"
#include "kernel.hpp"
#include "ptx/parser.hpp"

namespace warpwise::conformance {
namespace {

struct Usage {
  std::set<std::string> spellings, types, modifiers;
};

bool names_type(const std::string& word) {
  static const std::set<std::string> kSubByte = {"b1", "s2", "u2", "s4", "u4"};
  return kSubByte.contains(word) || ptx::parse_type(word).has_value();
}

// By opcode. The kernel around each form does not count.
std::map<std::string, Usage> survey(std::span<const Form> forms) {
  std::map<std::string, Usage> usages;
  const ptx::Module module = ptx::parse(make_module(forms));
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.body) {
      if (instruction.source < 0 || module.lines[instruction.source].line != kFormLine) continue;
      Usage& usage = usages[instruction.opcode];
      usage.spellings.insert(instruction.spelling());
      for (const std::string& word : instruction.modifiers)
        (names_type(word) ? usage.types : usage.modifiers).insert(word);
    }
  }
  return usages;
}

std::string joined(const std::set<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

}  // namespace

std::vector<std::string> opcodes_without_forms(std::span<const Form> forms) {
  const std::map<std::string, Usage> usages = survey(forms);
  std::vector<std::string> names;
  for (const engine::Opcode& opcode : engine::all_opcodes()) {
    if (opcode.cost != engine::Cost::kTexture && !usages.contains(std::string(opcode.name)))
      names.emplace_back(opcode.name);
  }
  return names;
}

std::string instruction_table(std::span<const Form> forms) {
  std::map<std::string, Usage> usages = survey(forms);
  std::vector<engine::Opcode> opcodes = engine::all_opcodes();
  std::ranges::sort(opcodes, {}, &engine::Opcode::name);
  std::string table = "| Instruction | Types | Modifiers | Recorded spellings |\n|---|---|---|---|\n";
  for (const engine::Opcode& opcode : opcodes) {
    const Usage& usage = usages[std::string(opcode.name)];
    table += fmt::format("| `{}` | {} | {} | {} |\n", opcode.name, joined(usage.types), joined(usage.modifiers),
                         usage.spellings.empty() ? "tested with the runtime" : std::to_string(usage.spellings.size()));
  }
  return table;
}

}  // namespace warpwise::conformance
