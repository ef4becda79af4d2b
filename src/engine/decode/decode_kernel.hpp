// Decodes a kernel together with every function that it can call.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "engine/decode/flow_graph.hpp"
#include "engine/decode/program.hpp"
#include "engine/isa/code_builder.hpp"

namespace warpwise::engine {

std::unique_ptr<Kernel> decode_kernel(Program& program, const Program::Symbol& entry);

// What the functions of one kernel share while they are decoded.
class KernelBuilder : public CodeBuilder {
 public:
  KernelBuilder(Program& program, Kernel& kernel);
  void build(const Program::Symbol& entry);

  // The number of the routine, which is decoded in its turn.
  uint32_t routine(const Program::Symbol& function);
  uint32_t new_site(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction);

  Program& program;

 private:
  void run_passes(FlowGraph& graph, uint32_t routine);
  void size_stack(const std::vector<FlowGraph>& graphs);
  void lay_out(std::vector<FlowGraph>& graphs);
  void lay_out(Node node);

  std::map<std::tuple<Reg, Space, Role, size_t>, uint32_t> cache_keys_;
  std::vector<const Program::Symbol*> functions_;
  std::map<std::pair<const ptx::Module*, uint32_t>, bool> user_files_;
};

}  // namespace warpwise::engine
