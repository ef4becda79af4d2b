#include "ptx/module_builder.hpp"

#include <utility>

namespace warpwise::ptx {

void ModuleBuilder::add(Function function) {
  const auto [entry, is_new] = functions_.emplace(function.name, module.functions.size());
  if (is_new) module.functions.emplace_back();
  if (is_new || function.defined) module.functions[entry->second] = std::move(function);
}

uint32_t ModuleBuilder::add(Variable variable) {
  const auto [entry, is_new] = variables_.emplace(variable.name, module.variables.size());
  if (is_new) module.variables.emplace_back();
  if (is_new || variable.linkage != Linkage::kExtern) module.variables[entry->second] = std::move(variable);
  return entry->second;
}

const Function* ModuleBuilder::find_function(std::string_view name) const {
  const auto entry = functions_.find(name);
  return entry == functions_.end() ? nullptr : &module.functions[entry->second];
}

const Variable* ModuleBuilder::find_variable(std::string_view name) const {
  const auto entry = variables_.find(name);
  return entry == variables_.end() ? nullptr : &module.variables[entry->second];
}

// `inlined_at` names only the next call up. The rest of the chain is that of the latest .loc at that position.
int32_t ModuleBuilder::add_line(Position position, std::optional<Position> inlined_at) {
  int32_t caller = -1;
  if (inlined_at) {
    const auto latest = latest_line_at_.find(*inlined_at);
    caller = latest == latest_line_at_.end() ? intern(*inlined_at, -1) : latest->second;
  }
  return latest_line_at_[position] = intern(position, caller);
}

int32_t ModuleBuilder::intern(Position position, int32_t inlined_at) {
  const auto [file, line, column] = position;
  const auto [entry, is_new] = lines_.try_emplace({file, line, static_cast<uint32_t>(inlined_at)}, module.lines.size());
  if (is_new) module.lines.push_back({file, line, inlined_at});
  return entry->second;
}

}  // namespace warpwise::ptx
