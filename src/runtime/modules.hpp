// The kernels and variables that a program registers as it starts, by the host addresses that stand for them. A
// module's PTX is read only when one of them is first used. Only for use under the context's lock.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/decode/program.hpp"
#include "ptx/fatbin.hpp"

namespace warpwise::runtime {

class Context;

struct Module {
  const void* wrapper = nullptr;
  bool cuda12 = false;
  std::vector<std::pair<void**, std::string>> managed_variables;  // Where the host looks for each one's address.
  std::unique_ptr<engine::Program> program;
  std::vector<std::string> cubins;
};

struct Function {
  Module* module = nullptr;
  const void* host = nullptr;
  std::string symbol;

  const engine::Kernel* kernel = nullptr;
  std::optional<uint32_t> compiled_registers, launch_bound;
  std::optional<uint64_t> max_dynamic_shared_bytes;
  int preferred_carveout = -1;
};

class Modules {
 public:
  explicit Modules(Context& context) : context_(context) {}

  Module& add(const void* wrapper, bool cuda12) { return modules_.emplace_back(Module{wrapper, cuda12}); }
  void add_function(Module& module, const void* host, const char* symbol);
  void add_variable(Module& module, const void* host, const char* symbol) { variables_[host] = {&module, symbol}; }
  // Its library is being unloaded. What was decoded stays, since findings and graphs may still refer to it.
  void remove(const Module& module);

  engine::Program& load(Module& module);
  // These throw if the address stands for no such thing.
  Function& function(const void* host);
  engine::Allocation& variable(const void* host);
  void reset();

 private:
  Context& context_;
  std::list<Module> modules_;
  std::list<Function> all_functions_;
  std::unordered_map<const void*, Function*> functions_;
  std::unordered_map<const void*, std::pair<Module*, std::string>> variables_;
};

}  // namespace warpwise::runtime
