// Decodes a kernel together with every function that it can call.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "engine/decode/function.hpp"
#include "engine/program.hpp"

namespace warpwise::engine {

std::unique_ptr<Kernel> decode_kernel(Program& program, const Program::Symbol& entry);

// What the functions of one kernel share while they are decoded.
class KernelBuilder {
 public:
  KernelBuilder(Program& program, Kernel& kernel);
  void build(const Program::Symbol& entry);

  Reg new_register(unsigned bits);
  Reg preset(Preset preset, unsigned bits);
  Reg constant(uint64_t value, unsigned bits);
  // The literal that a register holds, if it is one.
  std::optional<uint64_t> literal(Reg reg) const;
  // The address of a shared variable within the shared window.
  uint32_t shared_variable(const ptx::Variable& variable);
  // The number of the routine, which is decoded in its turn.
  uint32_t routine(const Program::Symbol& function);
  uint32_t new_site(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction);

  Program& program;
  Kernel& kernel;
  Code& code;
  const MachineOptions& options;

 private:
  Reg fixed_register(unsigned bits);
  void run_passes(FlowGraph& graph, uint32_t routine);
  void lay_out_shared_memory();
  void size_stack(const std::vector<FlowGraph>& graphs);
  void lay_out(std::vector<FlowGraph>& graphs);
  void lay_out(Node node);

  std::map<std::tuple<Preset::Kind, uint64_t, uint32_t, unsigned>, Reg> presets_;
  std::map<Reg, uint64_t> literals_;
  std::map<std::tuple<Reg, Space, Role, size_t>, uint32_t> shapes_;
  std::map<const ptx::Variable*, uint32_t> shared_slots_;
  uint32_t dynamic_alignment_ = 0;  // 0 while there is no dynamic shared memory.
  std::vector<const Program::Symbol*> functions_;
  std::map<std::pair<const ptx::Module*, uint32_t>, bool> user_files_;
};

}  // namespace warpwise::engine
