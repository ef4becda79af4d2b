// Turns one PTX function into a flow graph.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/decode/decode_kernel.hpp"
#include "engine/isa/decoder.hpp"

namespace warpwise::engine {

inline constexpr uint32_t kFrameAlignment = 16;

FlowGraph decode_function(KernelBuilder& builder, const Program::Symbol& symbol, uint32_t routine);

class FunctionDecoder final : public FunctionContext {
 public:
  FunctionDecoder(KernelBuilder& builder, const Program::Symbol& symbol, uint32_t routine);
  FlowGraph decode();

  Reg reg(uint32_t index) override;
  Reg upper_half(uint32_t index) override;
  Address address_of(const ptx::Operand& operand) override;
  std::optional<uint32_t> kernel_parameter(const ptx::Operand& operand) const override;
  uint32_t block_of_label(uint32_t label) override;
  uint32_t frame_bytes() const override { return builder.code.routines[routine_].frame_bytes; }
  std::optional<uint32_t> add_callee(const std::string& name) override;
  void add_indirect_callees() override;

 private:
  struct Place {
    uint32_t object = 0, offset = 0;
  };

  uint32_t add_routine(const Program::Symbol& callee);
  void lay_out_kernel_parameters();
  void lay_out_frame();
  uint32_t place_in_frame(uint32_t variable, uint32_t offset);
  uint32_t new_object(uint32_t begin, uint32_t size);
  void split_depots();
  uint32_t block_at(uint32_t instruction);
  uint32_t new_block();
  void decode_instruction(uint32_t index);
  std::vector<Node> nodes_of(const ptx::Instruction& instruction, uint32_t site);
  void append(Node node);
  void jump_to(uint32_t block);

  KernelBuilder& kernel_builder_;
  uint32_t routine_;
  FlowGraph graph_;
  uint32_t current_ = 0, site_ = 0;
  std::vector<Reg> registers_;
  std::map<uint32_t, Reg> upper_halves_;
  std::map<uint32_t, Place> places_;                // By variable.
  std::map<uint32_t, uint32_t> kernel_parameters_;  // By variable.
  std::map<uint32_t, uint64_t> depot_offsets_;      // By instruction: what its literal becomes.
  std::map<uint32_t, uint32_t> blocks_;             // By their first instruction.
};

}  // namespace warpwise::engine
