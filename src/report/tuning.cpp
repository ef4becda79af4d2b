#include "report/tuning.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

namespace warpwise::report {
namespace {

struct Wording {
  std::string_view name, description;
};

constexpr std::array<Wording, 7> kVerdicts = {{
    {"same", "gives the same result"},
    {"differs", "changes the result"},
    {"writes-more", "writes more of the output"},
    {"out-of-bounds", "writes past a buffer"},
    {"faults", "faults"},
    {"times-out", "hangs or is far slower"},
    {"refused", "cannot be launched"},
}};
constexpr std::array<std::string_view, 3> kGridRules = {"covering", "unchanged", "grid-stride"};

std::string extent_syntax(device::Dim3 extent) {
  if (extent.z != 1) return fmt::format("dim3({}, {}, {})", extent.x, extent.y, extent.z);
  return extent.y != 1 ? fmt::format("dim3({}, {})", extent.x, extent.y) : std::to_string(extent.x);
}

}  // namespace

std::string_view name(GridRule rule) { return kGridRules[static_cast<size_t>(rule)]; }
std::string_view name(Verdict verdict) { return kVerdicts[static_cast<size_t>(verdict)].name; }
std::string_view describe(Verdict verdict) { return kVerdicts[static_cast<size_t>(verdict)].description; }

std::string launch_syntax(const Shape& shape) {
  const std::string shared = shape.shared_bytes > 0 ? fmt::format(", {}", shape.shared_bytes) : "";
  return fmt::format("<<<{}, {}{}>>>", extent_syntax(shape.grid), extent_syntax(shape.block), shared);
}

std::vector<const TriedShape*> best_by_block_size(const Tuning& tuning) {
  const auto rank = [](const TriedShape& tried) {
    return std::pair(tried.verdict != Verdict::kSame, tried.timing.median_ns);
  };
  std::map<uint64_t, const TriedShape*> by_size;
  for (const TriedShape& tried : tuning.shapes) {
    const TriedShape*& best = by_size[tried.shape.block.volume()];
    if (best == nullptr || rank(tried) < rank(*best)) best = &tried;
  }
  std::vector<const TriedShape*> shapes;
  shapes.reserve(by_size.size());
  for (const auto& [size, tried] : by_size) shapes.push_back(tried);
  return shapes;
}

}  // namespace warpwise::report
