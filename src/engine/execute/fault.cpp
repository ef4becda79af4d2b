#include "engine/execute/fault.hpp"

#include <fmt/core.h>

#include "engine/execute/launch.hpp"

namespace warpwise::engine {

std::string describe(const Allocation& allocation) {
  const auto variable = [&](const char* kind) {
    return fmt::format("{} variable `{}` ({} bytes)", kind, allocation.name, allocation.size);
  };
  const auto buffer = [&](const char* kind) { return fmt::format("a {}-byte {}", allocation.size, kind); };
  switch (allocation.kind) {
    case MemoryKind::kVariable:
      return variable("__device__");
    case MemoryKind::kConstant:
      return variable("__constant__");
    case MemoryKind::kManaged:
      return allocation.name.empty() ? buffer("managed buffer") : variable("__managed__");
    case MemoryKind::kPinned:
    case MemoryKind::kRegistered:
      return buffer("pinned buffer");
    case MemoryKind::kHeap:
      return buffer("block of the device heap");
    case MemoryKind::kDevice:
      break;
  }
  return buffer("buffer");
}

std::string describe(const Target& target, const Kernel& kernel) {
  if (target.allocation != nullptr) return describe(*target.allocation);
  if (target.space == Space::kLocal) return "a local variable";
  if (target.space == Space::kParam) return fmt::format("the kernel's parameters ({} bytes)", target.size);
  const std::string& name = kernel.shared[target.variable].name;
  return name.empty() ? fmt::format("dynamic shared memory ({} bytes)", target.size)
                      : fmt::format("shared variable `{}` ({} bytes)", name, target.size);
}

std::string describe_thread(const Launch& launch, uint64_t block, uint32_t thread) {
  const device::Dim3 b = launch.config().grid.position(block), t = launch.config().block.position(thread);
  return fmt::format("block ({},{},{}), thread ({},{},{})", b.x, b.y, b.z, t.x, t.y, t.z);
}

std::vector<report::Location> locate(const Launch& launch, const Site& site) {
  std::vector<report::Location> lines = site.user_lines();
  if (lines.empty() && launch.config().site) {
    if (auto line = launch.config().site()) lines.push_back(*line);
  }
  return lines;
}

std::optional<report::Location> innermost_line(const Launch& launch, const Site& site) {
  const std::vector<report::Location> lines = locate(launch, site);
  return lines.empty() ? std::nullopt : std::optional(lines.front());
}

}  // namespace warpwise::engine
