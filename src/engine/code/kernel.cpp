#include "engine/code/kernel.hpp"

#include "engine/code/code.hpp"

namespace warpwise::engine {

Kernel::Kernel() = default;
Kernel::~Kernel() = default;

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
  if (instruction->source < 0) return function->name.starts_with("_ZN3cub") || function->name.starts_with("_ZN6thrust");
  const auto file = module->files.find(module->lines[instruction->source].file);
  return file != module->files.end() && report::is_library_file(file->second);
}

std::optional<device::Dim3> required_cluster(const ptx::Function& entry) {
  const auto found = entry.directives.find("reqnctapercluster");
  if (found == entry.directives.end()) return std::nullopt;
  std::vector<uint32_t> sides = found->second;
  sides.resize(3, 1);
  return device::Dim3{sides[0], sides[1], sides[2]};
}

bool waits_at(const Kernel& kernel, const Site& site) {
  return kernel.code->steps[site.basic_block].loop == LoopKind::kWaits;
}

bool waits_anywhere(const Kernel& kernel) { return kernel.code->may_wait; }

}  // namespace warpwise::engine
