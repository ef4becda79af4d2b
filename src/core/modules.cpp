#include "core/modules.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <numeric>

#include "core/process.hpp"
#include "engine/execute/device_runtime.hpp"
#include "perf/cubin.hpp"
#include "ptx/parser.hpp"
#include "report/digest.hpp"

namespace warpwise::core {
namespace {

std::string file_of(const Library& library) {
  Dl_info owner{};
  if (library.wrapper == nullptr) return "the code that the program loads";
  return dladdr(library.wrapper, &owner) != 0 ? owner.dli_fname : "the program";
}

[[noreturn]] void refuse_without_ptx(const Device& device, const Library& library) {
  device.process.reporter.refuse(
      fmt::format("the kernels in {} hold no PTX", file_of(library)),
      library.wrapper != nullptr ? "rebuild with -arch=sm_90, or add -gencode arch=compute_90,code=compute_90"
                                 : "load PTX, a fat binary that was built with -arch=sm_90, or a cubin with -lineinfo");
}

// A registered name that the PTX lacks was in a part that has only machine code. Others are looked up to see if they
// exist.
[[noreturn]] void reject_symbol(const Module& module) {
  if (module.library->wrapper != nullptr) refuse_without_ptx(module.device, *module.library);
  fail(Status::kSymbolNotFound);
}

// No compiler of today has PTX for the oldest cards, so for those it goes without saying.
void remark_on_substitute(const Device& device, const ptx::Choice& choice) {
  const device::Profile& profile = device.profile;
  if (choice.is_what_would_run || !profile.architecture.targeted_by_nvcc()) return;
  const std::string why =
      choice.cubin != nullptr
          ? fmt::format("{} would run the program's machine code for sm_{}, which has no PTX beside it", profile.name,
                        choice.cubin->target_name())
          : fmt::format("the program has no code that {} can run, so its launches would fail there", profile.name);
  device.process.reporter.send(
      report::Remark{fmt::format("{}; warpwise ran its PTX for sm_{} instead", why, choice.ptx->target_name())});
}

std::optional<uint32_t> launch_bound_of(const ptx::Function& entry) {
  for (const char* name : {"maxntid", "reqntid"}) {
    const auto found = entry.directives.find(name);
    if (found == entry.directives.end()) continue;
    return std::accumulate(found->second.begin(), found->second.end(), 1U, std::multiplies());
  }
  return std::nullopt;
}

// They are taken from 0 up, and all of them for a number that is computed.
uint32_t barriers_needed(const engine::Site& site) {
  constexpr uint32_t kAll = 16;
  const auto& operands = site.instruction->operands;
  const size_t at = site.facts.has(engine::Modifier::kReduce) ? 1 : 0;
  if (!site.facts.is(engine::Operation::kBarrier) || site.facts.has(engine::Modifier::kWarp) || at >= operands.size())
    return 0;
  return operands[at].kind == ptx::Operand::Kind::kInteger ? operands[at].bits % kAll + 1 : kAll;
}

bool calls(const engine::Site& site, std::string_view name) {
  return site.facts.is(engine::Operation::kCall) &&
         std::ranges::count(site.instruction->operands, name, &ptx::Operand::name) > 0;
}

void build(Module& module, const std::vector<std::string>& texts, const Module* twin) {
  std::vector<ptx::Module> parsed;
  std::vector<std::string> variables;
  for (const std::string& text : texts) {
    const ptx::Module& unit = parsed.emplace_back(ptx::parse(text));
    for (const ptx::Variable& variable : unit.variables) variables.push_back(variable.name);
    for (const ptx::Function& function : unit.functions) {
      if (function.is_kernel && function.defined) module.kernel_symbols.push_back(function.name);
    }
  }
  module.program = std::make_unique<engine::Program>(module.device.process.machine, std::move(parsed),
                                                     twin != nullptr ? twin->program.get() : nullptr);
  for (const std::string& name : variables) {
    engine::Allocation* allocation = module.program->variable(name);
    if (allocation == nullptr) continue;
    module.variables.push_back(allocation);
    if (allocation->host_visible()) ++module.device.process.buffers.host_visible;
  }
}

}  // namespace

Function::Function(Handles& handles, Module& module, std::string symbol, const engine::Kernel& kernel)
    : Handled(handles),
      module(module),
      symbol(std::move(symbol)),
      kernel(&kernel),
      launch_bound(launch_bound_of(*kernel.entry)),
      calls_runtime(engine::calls_device_runtime(kernel)) {
  for (const engine::Site& site : kernel.sites) {
    barriers = std::max(barriers, barriers_needed(site));
    prints |= calls(site, "vprintf");
    uses_heap |= calls(site, "malloc") || calls(site, "free") || calls(site, "__cudaCDP2Malloc");
  }
  for (const std::string& cubin : module.cubins) {
    const std::span bytes(reinterpret_cast<const uint8_t*>(cubin.data()), cubin.size());
    if (!compiled_registers) compiled_registers = perf::compiled_registers(bytes, this->symbol);
  }
}

Function& Module::function(const std::string& symbol) {
  if (const auto known = functions.find(symbol); known != functions.end()) return *known->second;
  const engine::Kernel* kernel = program->kernel(symbol);
  if (kernel == nullptr) reject_symbol(*this);
  return *(functions[symbol] = std::make_shared<Function>(handles_, *this, symbol, *kernel));
}

engine::Allocation& Module::variable(const std::string& symbol) const {
  engine::Allocation* allocation = program->variable(symbol);
  if (allocation == nullptr) reject_symbol(*this);
  return *allocation;
}

void Module::reset() {
  for (engine::Allocation* allocation : variables) allocation->freed = false;
  program->reset_variables();
  for (const auto& [symbol, function] : functions) function->max_dynamic_shared_bytes.reset();
}

const Module* Modules::on_another_device(const Library& library) const {
  for (const Device& other : device_.process.devices) {
    const auto found = other.modules.loaded_.find(&library);
    if (found != other.modules.loaded_.end()) return found->second.get();
  }
  return nullptr;
}

std::shared_ptr<Module> Modules::load(const Library& library) {
  auto module = std::make_shared<Module>(device_.process.handles, device_);
  std::vector<std::string> texts;
  for (const ptx::FatBinary& unit : device_.process.libraries.units_of(library)) {
    const ptx::Choice choice = unit.choose(device_.profile.architecture.capability());
    if (choice.ptx == nullptr) continue;
    module->digest += report::digest(texts.emplace_back(choice.ptx->text()));
    // NVIDIA's device runtime has PTX only for the newest card, and the engine takes its place anyway.
    if (texts.back().find("_cuda_device_runtime_cu_") == std::string::npos) remark_on_substitute(device_, choice);
    if (const ptx::Image* cubin = unit.compiled_from(choice)) module->cubins.push_back(cubin->bytes());
  }
  if (texts.empty()) refuse_without_ptx(device_, library);

  const Module* twin = on_another_device(library);
  if (const auto earlier = unloaded_.find(module->digest); earlier != unloaded_.end() && twin == nullptr) {
    module = unloaded_.extract(earlier).mapped();
    module->reset();
  } else {
    build(*module, texts, twin);
  }
  return module;
}

Module& Modules::of(Library& library) {
  if (const auto known = loaded_.find(&library); known != loaded_.end()) return *known->second;
  std::shared_ptr<Module> module;
  try {
    module = load(library);
  } catch (const ptx::Error& error) {
    if (library.wrapper != nullptr) throw;  // What nvcc wrote is not the program's mistake.
    misuse(Status::kInvalidPtx, fmt::format("cannot read the code: {}", error.what()),
           "pass PTX that ends with a null character, a fat binary or a cubin");
  }
  module->library = &library;
  for (const auto& [host, symbol] : library.managed_variables) {
    if (const engine::Allocation* allocation = module->program->variable(symbol))
      *host = pointer_to(allocation->address);
  }
  return *(loaded_[&library] = module);
}

void Modules::unload(const Library& library, const report::HostSite& site) {
  const auto entry = loaded_.extract(&library);
  if (entry.empty()) return;
  Module& module = *entry.mapped();
  unloaded_.emplace(module.digest, entry.mapped());
  module.library = nullptr;
  module.destroy();
  for (const auto& [symbol, function] : module.functions) function->destroy();
  for (engine::Allocation* allocation : module.variables) {
    device_.process.missing_sync.forget(*allocation);
    allocation->freed_at = site;
    allocation->freed = true;
  }
}

void Modules::reset() {
  for (const auto& [library, module] : loaded_) {
    if (library->owner == nullptr) module->reset();
  }
}

}  // namespace warpwise::core
