// A library as one device has it: parsed, with its variables in memory and its kernels decoded as they are needed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/libraries.hpp"
#include "engine/decode/program.hpp"

namespace warpwise::core {

struct Module;

struct Function : Handled {
  static constexpr const char* kNoun = "a function";

  Function(Handles& handles, Module& module, std::string symbol, const engine::Kernel& kernel);

  Module& module;
  const std::string symbol;
  const engine::Kernel* const kernel;
  std::optional<uint32_t> compiled_registers, launch_bound;
  const bool calls_runtime;  // It may launch kernels, or steer its graph.
  std::optional<uint64_t> max_dynamic_shared_bytes;
  int preferred_carveout = -1, cache_preference = 0, cluster_policy = 0;
  std::array<uint32_t, 3> cluster_sides{};  // As its attributes were set.
  bool allows_large_clusters = false;
  uint32_t barriers = 0;  // How many of the hardware's each block takes.
  bool prints = false, uses_heap = false;
};

struct Module : Handled {
  static constexpr const char* kNoun = "a module";

  Module(Handles& handles, Device& device) : Handled(handles), device(device) {}

  // By mangled name. These throw if there is no such thing.
  Function& function(const std::string& symbol);
  engine::Allocation& variable(const std::string& symbol) const;
  // As after loading.
  void reset();

  Device& device;
  Library* library = nullptr;  // Null once it is unloaded.
  std::string digest;          // Of its PTX.
  std::unique_ptr<engine::Program> program;
  std::vector<std::string> cubins, kernel_symbols;
  std::vector<engine::Allocation*> variables;
  std::map<std::string, std::shared_ptr<Function>> functions;
};

class Modules {
 public:
  explicit Modules(Device& device) : device_(device) {}

  // Makes it on first use. Throws if the code cannot be read, and ends the run if it has no PTX.
  Module& of(Library& library);
  // Its handles end and its variables count as freed.
  void unload(const Library& library, const report::HostSite& site);
  void reset();

 private:
  std::shared_ptr<Module> load(const Library& library);
  const Module* on_another_device(const Library& library) const;

  Device& device_;
  std::map<const Library*, std::shared_ptr<Module>> loaded_;
  // Checks and graphs may still refer to decoded code, so it is kept, and serves again when the same PTX is loaded.
  std::multimap<std::string, std::shared_ptr<Module>> unloaded_;
};

}  // namespace warpwise::core
