// Collects a module's functions and variables, one of each per name.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ptx/error.hpp"
#include "ptx/module.hpp"

namespace warpwise::ptx {

class ModuleBuilder {
 public:
  Module module;
  size_t initialiser_budget_bytes = kMaxInitialisedBytes;

  // A definition replaces a declaration, and never the reverse.
  void add(Function function);
  uint32_t add(Variable variable);

  const Function* find_function(std::string_view name) const;
  const Variable* find_variable(std::string_view name) const;
  bool declares(std::string_view name) const { return functions_.contains(name) || variables_.contains(name); }

 private:
  std::map<std::string, uint32_t, std::less<>> functions_, variables_;
};

}  // namespace warpwise::ptx
