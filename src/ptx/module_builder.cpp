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

}  // namespace warpwise::ptx
