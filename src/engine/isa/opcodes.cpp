#include "engine/isa/opcodes.hpp"

#include <unordered_map>

namespace warpwise::engine {

std::vector<Opcode> all_opcodes() {
  std::vector<Opcode> opcodes;
  for (const auto family : {
           arithmetic_opcodes, bit_opcodes,     bit_field_opcodes, video_opcodes,    matrix_opcodes,
           compare_opcodes,    convert_opcodes, move_opcodes,      memory_opcodes,   atomic_opcodes,
           warp_opcodes,       sync_opcodes,    async_opcodes,     mbarrier_opcodes, tensor_opcodes,
           warpgroup_opcodes,  cluster_opcodes, control_opcodes,   texture_opcodes,
       }) {
    for (const Opcode& opcode : family()) opcodes.push_back(opcode);
  }
  return opcodes;
}

const Opcode* find_opcode(std::string_view name) {
  // Never destroyed: a program may launch kernels from the destructors of its own statics.
  static const auto& by_name = *[] {
    auto* table = new std::unordered_map<std::string_view, Opcode>;
    for (const Opcode& opcode : all_opcodes()) table->emplace(opcode.name, opcode);
    return table;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? &found->second : nullptr;
}

}  // namespace warpwise::engine
