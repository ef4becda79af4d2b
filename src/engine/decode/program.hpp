// PTX modules linked together, with their variables in device memory.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/code/kernel.hpp"
#include "engine/memory/memory.hpp"
#include "ptx/module.hpp"

namespace warpwise::engine {

class Machine;

class Program {
 public:
  // Several modules only for relocatable device code. `twin` is the same code on another device, with which the
  // managed variables are shared.
  Program(Machine& machine, std::vector<ptx::Module> modules, const Program* twin = nullptr);
  ~Program();

  // By mangled name; null if there is none. A kernel is decoded when it is first asked for.
  const Kernel* kernel(const std::string& symbol);
  Allocation* variable(const std::string& symbol) const;
  // The mangled name of the kernel that device code knows by this address; null if there is none.
  const std::string* kernel_at(uint64_t address) const;
  // Gives the variables their initial values again, as a reset of the device does.
  void reset_variables();

  // What a name at module scope stands for.
  struct Symbol {
    const ptx::Module* module = nullptr;
    const ptx::Function* function = nullptr;
    const ptx::Variable* variable = nullptr;
    Allocation* allocation = nullptr;  // Null for a function or a shared variable.
    uint64_t address = 0;
    bool borrowed = false;  // From the twin.
  };
  const Symbol* resolve(const ptx::Module& from, const std::string& name) const;
  // The functions whose address is taken, and which an indirect call may therefore reach.
  const std::vector<const Symbol*>& indirect_targets() const { return indirect_targets_; }
  // The allocation of a .global or .const variable that is declared inside a function.
  Allocation& static_variable(const ptx::Module& module, const ptx::Variable& variable);
  Machine& machine() const { return machine_; }

 private:
  void define_symbols(const ptx::Module& module, const Program* twin);
  Allocation& allocate(const ptx::Variable& variable);
  void initialise(const ptx::Module& module, const ptx::Variable& variable, Allocation& allocation) const;
  void find_indirect_targets(const ptx::Module& module);

  Machine& machine_;
  std::vector<ptx::Module> modules_;
  std::map<std::pair<const ptx::Module*, std::string>, Symbol> symbols_;
  std::map<std::string, const Symbol*> exported_;
  std::map<const ptx::Variable*, Symbol> statics_;
  std::vector<const Symbol*> indirect_targets_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
};

}  // namespace warpwise::engine
