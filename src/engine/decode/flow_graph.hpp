// A function between decoding and layout, and the passes that work on it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/code/code.hpp"
#include "engine/code/kernel.hpp"

namespace warpwise::engine {

class KernelBuilder;

struct FlowBlock {
  std::vector<Node> nodes;  // The last has the control.
  uint32_t first_site = 0, site_count = 0;
  std::vector<uint32_t> successors;  // For a branch: not taken, then taken.
  uint32_t loop_end = 0;             // For the head of a loop: one past the loop's last block.
  LoopKind loop = LoopKind::kWorks;
};

// A set of one function's registers.
class RegisterSet {
 public:
  RegisterSet(Reg first, Reg end) : first_(first), words_((end - first + 63) / 64) {}
  bool has(Reg reg) const {
    return reg >= first_ && (reg - first_) / 64 < words_.size() &&
           (words_[(reg - first_) / 64] >> (reg - first_) % 64 & 1) != 0;
  }
  void add(Reg reg) { words_[(reg - first_) / 64] |= uint64_t{1} << (reg - first_) % 64; }
  void remove(Reg reg) { words_[(reg - first_) / 64] &= ~(uint64_t{1} << (reg - first_) % 64); }
  void add(const RegisterSet& other) {
    for (size_t at = 0; at < words_.size(); ++at) words_[at] |= other.words_[at];
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t at = 0; at < words_.size(); ++at) {
      for (uint64_t word = words_[at]; word != 0; word &= word - 1)
        visit(static_cast<Reg>(first_ + 64 * at + std::countr_zero(word)));
    }
  }
  bool operator==(const RegisterSet&) const = default;

 private:
  Reg first_;
  std::vector<uint64_t> words_;
};

struct FlowGraph {
  std::vector<FlowBlock> blocks;
  Reg first_register = 0, end_register = 0;        // Its own registers lie in this range.
  std::vector<uint32_t> callees;                   // Routines.
  uint32_t argument_bytes = 0;                     // The most that one of its calls passes.
  std::vector<RegisterSet> live_in;                // By block.
  std::vector<std::vector<uint32_t>> controllers;  // By block: the blocks whose branches decide whether it runs.
};

// In the order in which they run.
void propagate_constants(FlowGraph& graph, const Code& code);
void order_blocks(FlowGraph& graph);
void find_controllers(FlowGraph& graph);
void track_rounding_errors(FlowGraph& graph, KernelBuilder& builder);
void watch_narrow_floats(FlowGraph& graph, KernelBuilder& builder);
void find_live_registers(FlowGraph& graph, const Code& code);
void unset_unassigned_registers(FlowGraph& graph, const Code& code);
void classify_loops(FlowGraph& graph, const Kernel& kernel);
// Gives each register a place, and returns one register for each place. Raises Kernel::live_registers.
std::vector<Reg> allocate_registers(const FlowGraph& graph, Kernel& kernel, Reg first_shadow_register);
void trace_results(const FlowGraph& graph, Kernel& kernel);
void find_listening_steps(const FlowGraph& graph, Kernel& kernel, uint32_t routine);
void trace_pointers(FlowGraph& graph, Kernel& kernel);
void trace_data_dependence(std::span<const FlowGraph> graphs, Kernel& kernel);

}  // namespace warpwise::engine
