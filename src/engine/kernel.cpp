#include "engine/kernel.hpp"

#include <utility>

#include "engine/block.hpp"
#include "engine/code.hpp"
#include "engine/waiting.hpp"

namespace warpwise::engine {

Kernel::Kernel() = default;
Kernel::~Kernel() = default;
Code::Code() = default;
Code::~Code() = default;

std::vector<report::Location> Site::user_lines() const {
  std::vector<report::Location> lines;
  for (int32_t at = instruction->source; at >= 0; at = module->lines[at].inlined_at) {
    const ptx::SourceLine& line = module->lines[at];
    const auto file = module->files.find(line.file);
    if (line.line == 0 || file == module->files.end() || report::is_library_file(file->second)) continue;
    if (lines.empty() || lines.back().line != line.line || lines.back().file != file->second) {
      lines.push_back({file->second, line.line, {}});
    }
  }
  return lines;
}

bool Site::in_library() const {
  if (instruction->source < 0) return false;
  const auto file = module->files.find(module->lines[instruction->source].file);
  return file != module->files.end() && report::is_library_file(file->second);
}

bool waits_at(const Kernel& kernel, const Site& site) {
  return kernel.code->steps[site.basic_block].loop == LoopKind::kWaits;
}

bool waits_anywhere(const Kernel& kernel) { return kernel.code->may_wait; }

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
  Op op{node.run, &node, &site, node.displacement, {}};
  size_t count = 0;
  for (const auto* operands : {&node.outputs, &node.inputs}) {
    for (Reg reg : *operands) {
      if (count < Op::kOperands) op.at[count++] = registers[reg].place;
    }
  }
  return op;
}

}  // namespace warpwise::engine
