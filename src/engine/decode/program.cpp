#include "engine/decode/program.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "engine/decode/decode_kernel.hpp"
#include "engine/decode/grid_sync.hpp"
#include "engine/execute/machine.hpp"
#include "engine/memory/addresses.hpp"
#include "report/symbols.hpp"

namespace warpwise::engine {

Program::Program(Machine& machine, std::vector<ptx::Module> modules, const Program* twin)
    : machine_(machine), modules_(std::move(modules)) {
  supply_grid_sync(modules_);
  for (const ptx::Module& module : modules_) define_symbols(module, twin);
  for (const ptx::Module& module : modules_) find_indirect_targets(module);
  reset_variables();
}

Program::~Program() = default;

void Program::define_symbols(const ptx::Module& module, const Program* twin) {
  const auto define = [&](const std::string& name, ptx::Linkage linkage, const Symbol& symbol) {
    const Symbol& defined = symbols_[{&module, name}] = symbol;
    if (linkage == ptx::Linkage::kVisible) exported_[name] = &defined;
    if (linkage == ptx::Linkage::kWeak) exported_.emplace(name, &defined);
  };
  const auto repeats = [&](const std::string& name, ptx::Linkage linkage) {
    return linkage == ptx::Linkage::kWeak && exported_.contains(name);
  };
  for (const ptx::Function& function : module.functions) {
    if (!function.defined || repeats(function.name, function.linkage)) continue;
    define(function.name, function.linkage,
           {&module, &function, nullptr, nullptr, kFunctionWindow + 16 * symbols_.size()});
  }
  for (const ptx::Variable& variable : module.variables) {
    const bool shared = variable.space == Space::kShared;
    const bool elsewhere = variable.linkage == ptx::Linkage::kExtern && !(shared && variable.size == 0);
    if (elsewhere || repeats(variable.name, variable.linkage)) continue;
    Allocation* borrowed = variable.managed && twin != nullptr ? twin->variable(variable.name) : nullptr;
    Allocation* allocation = shared || borrowed != nullptr ? borrowed : &allocate(variable);
    define(variable.name, variable.linkage,
           {&module, nullptr, &variable, allocation, shared ? 0 : allocation->address, borrowed != nullptr});
  }
}

Allocation& Program::allocate(const ptx::Variable& variable) {
  const MemoryKind kind = variable.managed                  ? MemoryKind::kManaged
                          : variable.space == Space::kConst ? MemoryKind::kConstant
                                                            : MemoryKind::kVariable;
  Allocation* allocation = machine_.memory().allocate(kind, variable.size, {});
  if (allocation == nullptr) throw std::bad_alloc();
  allocation->name = report::variable_name(variable.name);
  return *allocation;
}

void Program::reset_variables() {
  for (const auto& [name, symbol] : symbols_) {
    if (symbol.allocation != nullptr && !symbol.borrowed)
      initialise(*symbol.module, *symbol.variable, *symbol.allocation);
  }
  for (const auto& [variable, symbol] : statics_) initialise(*symbol.module, *variable, *symbol.allocation);
}

void Program::initialise(const ptx::Module& module, const ptx::Variable& variable, Allocation& allocation) const {
  Storage& storage = allocation.storage;
  storage.fill(0, 0, storage.size());
  if (!variable.initial.empty()) storage.write(0, variable.initial.data(), variable.initial.size());
  for (const ptx::Relocation& relocation : variable.relocations) {
    const Symbol* symbol = resolve(module, relocation.symbol);
    const uint64_t address = (symbol != nullptr ? symbol->address : 0) + relocation.addend;
    const uint64_t bits = address >> 8 * relocation.byte.value_or(0);
    const uint64_t bytes = relocation.byte ? 1 : sizeof bits;
    if (relocation.offset + bytes <= storage.size()) storage.write(relocation.offset, &bits, bytes);
  }
}

void Program::find_indirect_targets(const ptx::Module& module) {
  const auto add = [&](const std::string& name) {
    const Symbol* symbol = resolve(module, name);
    if (symbol == nullptr || symbol->function == nullptr || symbol->function->is_kernel) return;
    if (std::ranges::find(indirect_targets_, symbol) == indirect_targets_.end()) indirect_targets_.push_back(symbol);
  };
  const auto add_relocated = [&](const std::vector<ptx::Variable>& variables) {
    for (const ptx::Variable& variable : variables) {
      for (const ptx::Relocation& relocation : variable.relocations) add(relocation.symbol);
    }
  };
  add_relocated(module.variables);
  for (const ptx::Function& function : module.functions) {
    add_relocated(function.variables);
    for (const ptx::Instruction& instruction : function.body) {
      if (instruction.opcode == "call") continue;
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind == ptx::Operand::Kind::kSymbol) add(operand.name);
      }
    }
  }
}

const Program::Symbol* Program::resolve(const ptx::Module& from, const std::string& name) const {
  if (const auto own = symbols_.find({&from, name}); own != symbols_.end()) return &own->second;
  const auto exported = exported_.find(name);
  return exported != exported_.end() ? exported->second : nullptr;
}

Allocation& Program::static_variable(const ptx::Module& module, const ptx::Variable& variable) {
  Symbol& symbol = statics_[&variable];
  if (symbol.allocation == nullptr) {
    symbol = {&module, nullptr, &variable, &allocate(variable), 0};
    initialise(module, variable, *symbol.allocation);
  }
  return *symbol.allocation;
}

Allocation* Program::variable(const std::string& symbol) const {
  for (const ptx::Module& module : modules_) {
    if (const Symbol* found = resolve(module, symbol)) return found->allocation;
  }
  return nullptr;
}

const std::string* Program::kernel_at(uint64_t address) const {
  for (const auto& [key, symbol] : symbols_) {
    if (symbol.address == address && symbol.function != nullptr && symbol.function->is_kernel) return &key.second;
  }
  return nullptr;
}

const Kernel* Program::kernel(const std::string& symbol) {
  std::scoped_lock lock(mutex_);
  if (const auto known = kernels_.find(symbol); known != kernels_.end()) return known->second.get();
  for (const ptx::Module& module : modules_) {
    const Symbol* found = resolve(module, symbol);
    if (found == nullptr || found->function == nullptr || !found->function->is_kernel) continue;
    return (kernels_[symbol] = decode_kernel(*this, *found)).get();
  }
  return nullptr;
}

}  // namespace warpwise::engine
