#include "runtime/modules.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <numeric>

#include "perf/cubin.hpp"
#include "ptx/parser.hpp"
#include "runtime/context.hpp"

namespace warpwise::runtime {
namespace {

[[noreturn]] void refuse_without_ptx(const Module& module) {
  Dl_info owner{};
  dladdr(module.wrapper, &owner);
  Reporter::instance().refuse(
      fmt::format("the kernels in {} hold no PTX", owner.dli_fname != nullptr ? owner.dli_fname : "the program"),
      "rebuild with -arch=sm_90, or add -gencode arch=compute_90,code=compute_90");
}

std::optional<uint32_t> launch_bound(const ptx::Function& entry) {
  for (const char* name : {"maxntid", "reqntid"}) {
    const auto found = entry.directives.find(name);
    if (found == entry.directives.end()) continue;
    return std::accumulate(found->second.begin(), found->second.end(), 1U, std::multiplies());
  }
  return std::nullopt;
}

std::optional<uint32_t> compiled_registers(const Function& function) {
  for (const std::string& cubin : function.module->cubins) {
    const std::span bytes(reinterpret_cast<const uint8_t*>(cubin.data()), cubin.size());
    if (const auto registers = perf::compiled_registers(bytes, function.symbol)) return registers;
  }
  return std::nullopt;
}

}  // namespace

// A template's kernel is registered by every file that uses it, and any one of those will do.
void Modules::add_function(Module& module, const void* host, const char* symbol) {
  if (!functions_.contains(host)) functions_[host] = &all_functions_.emplace_back(Function{&module, host, symbol});
}

void Modules::remove(const Module& module) {
  std::erase_if(functions_, [&](const auto& entry) { return entry.second->module == &module; });
  std::erase_if(variables_, [&](const auto& entry) { return entry.second.first == &module; });
}

engine::Program& Modules::load(Module& module) {
  if (module.program) return *module.program;
  std::vector<ptx::Module> parsed;
  for (const ptx::FatBinary& binary : ptx::read_registered(module.wrapper)) {
    const ptx::Image* image = binary.best_image();
    if (image == nullptr) continue;
    parsed.push_back(ptx::parse(image->text()));
    for (const ptx::Image& cubin : binary.cubins) {
      if (cubin.target == image->target) module.cubins.push_back(cubin.bytes());
    }
  }
  if (parsed.empty()) refuse_without_ptx(module);
  module.program = std::make_unique<engine::Program>(context_.machine, std::move(parsed));
  for (const auto& [host, symbol] : module.managed_variables) {
    if (const engine::Allocation* allocation = module.program->variable(symbol))
      *host = pointer_to(allocation->address);
    ++context_.heap.host_visible_buffers;
  }
  return *module.program;
}

Function& Modules::function(const void* host) {
  const auto entry = functions_.find(host);
  if (entry == functions_.end()) {
    misuse(host == nullptr ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidResourceHandle,
           "is given something that is not a kernel", "pass the name of a __global__ function");
  }
  Function& function = *entry->second;
  if (function.kernel != nullptr) return function;
  function.kernel = load(*function.module).kernel(function.symbol);
  if (function.kernel == nullptr) refuse_without_ptx(*function.module);
  function.launch_bound = launch_bound(*function.kernel->entry);
  function.compiled_registers = compiled_registers(function);
  return function;
}

engine::Allocation& Modules::variable(const void* host) {
  if (const auto entry = variables_.find(host); entry != variables_.end()) {
    const auto& [module, symbol] = entry->second;
    if (engine::Allocation* allocation = load(*module).variable(symbol)) return *allocation;
    refuse_without_ptx(*module);
  }
  // The host knows a managed variable by its real address.
  engine::Allocation* managed = context_.machine.memory().find(address_of(host));
  if (managed != nullptr && managed->kind == engine::MemoryKind::kManaged && !managed->name.empty()) return *managed;
  misuse(cudaErrorInvalidSymbol, "is given something that is not a __device__ or __constant__ variable",
         "pass the variable itself: not its address, its name in quotes or a pointer from cudaMalloc");
}

void Modules::reset() {
  for (Module& module : modules_) {
    if (module.program) module.program->reset_variables();
  }
  for (Function& function : all_functions_) function.max_dynamic_shared_bytes.reset();
}

}  // namespace warpwise::runtime
