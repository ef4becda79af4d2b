// Collects a module's functions, variables and source lines, one of each per name.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "ptx/error.hpp"
#include "ptx/module.hpp"

namespace warpwise::ptx {

// File, line and column, as .loc gives them.
using Position = std::array<uint32_t, 3>;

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

  // Records a .loc and returns its index in Module::lines.
  int32_t add_line(Position position, std::optional<Position> inlined_at);

 private:
  int32_t intern(Position position, int32_t inlined_at);

  std::map<std::string, uint32_t, std::less<>> functions_, variables_;
  std::map<std::array<uint32_t, 3>, int32_t> lines_;  // By file, line and caller.
  std::map<Position, int32_t> latest_line_at_;
};

}  // namespace warpwise::ptx
