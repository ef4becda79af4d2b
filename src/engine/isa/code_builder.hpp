// Hands out the registers, constants and shared variables that the instructions of one kernel ask for.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "engine/code/code.hpp"
#include "engine/execute/machine.hpp"

namespace warpwise::engine {

// Thrown for what the engine cannot run. It ends a launch only if a thread gets there.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

constexpr uint32_t align_up(uint32_t size, uint32_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

class CodeBuilder {
 public:
  CodeBuilder(Kernel& kernel, const MachineOptions& options);

  Reg new_register(unsigned bits);
  Reg preset(Preset preset, unsigned bits);
  Reg constant(uint64_t value, unsigned bits);
  // The literal that a register holds, if it is one.
  std::optional<uint64_t> literal(Reg reg) const;
  // The address of a shared variable within the shared window.
  uint32_t shared_variable(const ptx::Variable& variable);

  Kernel& kernel;
  Code& code;
  const MachineOptions& options;

 protected:
  Reg fixed_register(unsigned bits);
  // Once every function is decoded: puts dynamic shared memory after the rest.
  void lay_out_shared_memory();

 private:
  std::map<std::tuple<Preset::Kind, uint64_t, uint32_t, unsigned>, Reg> presets_;
  std::map<Reg, uint64_t> literals_;
  std::map<const ptx::Variable*, uint32_t> shared_slots_;
  uint32_t dynamic_alignment_ = 0;  // 0 while there is no dynamic shared memory.
};

}  // namespace warpwise::engine
