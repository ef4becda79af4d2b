#include "engine/code/code.hpp"

#include <utility>

namespace warpwise::engine {

bool Code::reaches(const Kernel& kernel, uint32_t from, uint32_t to) const {
  std::vector<bool> seen(steps.size());
  for (std::vector<uint32_t> open = {from}; !open.empty();) {
    const uint32_t step = open.back();
    open.pop_back();
    for (uint32_t successor : kernel.basic_blocks[step].successors) {
      if (successor == to) return true;
      if (!seen[successor]) open.push_back(successor);
      seen[successor] = true;
    }
  }
  return false;
}

void Code::place_in_warp(Register& reg) {
  constexpr uint32_t kLine = 64;
  reg.shadow = shadows++;
  if (reg.bits > 1) {
    reg.place = std::exchange(warp_bank_bytes, warp_bank_bytes + reg.bytes());
    return;
  }
  if (next_predicate % kLine == 0) next_predicate = std::exchange(warp_bank_bytes, warp_bank_bytes + kLine);
  reg.place = std::exchange(next_predicate, next_predicate + reg.bytes());
}

Op Code::lay_out(const Node& node, const Site& site) const {
  Op op{node.run, &node, &site, {node.displacement}, {}};
  if (node.inverts) op.inversion = kAllLanes;
  if (node.elements != 0) op.elements = node.elements;
  size_t count = 0;
  for (const auto* operands : {&node.outputs, &node.inputs}) {
    for (Reg reg : *operands) {
      if (count < Op::kOperands) op.at[count++] = registers[reg].place;
    }
  }
  return op;
}

}  // namespace warpwise::engine
