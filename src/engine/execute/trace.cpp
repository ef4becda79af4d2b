// Follows one thread by source line.
#include <fmt/core.h>

#include <bit>

#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"

namespace warpwise::engine {
namespace {

std::string show(const Value& value, ptx::Type type) {
  if (value.unset.bits != 0) return "unset";
  if (type.kind == ptx::Type::Class::kFloat && type.bits == 32) {
    return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(value.bits)));
  }
  if (type.kind == ptx::Type::Class::kFloat && type.bits == 64)
    return fmt::format("{}", std::bit_cast<double>(value.bits));
  // PTX says u32 for int and unsigned alike; a small negative number is the likelier reading.
  const unsigned unused = 64 - type.bits;
  if (type.bits >= 32) return fmt::format("{}", static_cast<int64_t>(value.bits << unused) >> unused);
  return fmt::format("{}", value.bits << unused >> unused);
}

// What the op, which has just run, did to memory in this lane.
std::string describe_access(const Op& op, const Warp& warp, unsigned lane) {
  const Node& node = *op.node;
  const Block& block = *warp.block;
  if (node.role != Role::kLoad && node.role != Role::kStore && node.role != Role::kAtomic) return {};
  for (const Access& access : block.accesses.latest()) {
    if (!has_lane(access.lanes, lane) || node.element.bits == 0 || node.element.bits > 64) continue;
    if (access.space == Space::kLocal || access.space == Space::kParam) continue;
    const std::span<const Reg> regs = node.role == Role::kStore ? std::span(node.inputs).subspan(1) : node.outputs;
    std::string values;
    for (Reg reg : regs) values += (values.empty() ? "" : ", ") + show(warp.get(reg, lane), node.element);
    const std::string place =
        fmt::format("byte {} of {}", access.base + access.offsets[lane],
                    describe({access.space, access.allocation, access.variable, access.storage->size()}, block.kernel));
    if (node.role == Role::kAtomic) return fmt::format("atomic finds {} at {}", values, place);
    return node.role == Role::kLoad ? fmt::format("loads {} from {}", values, place)
                                    : fmt::format("stores {} to {}", values, place);
  }
  return {};
}

}  // namespace

void run_carefully(const Op& op, Warp& warp, LaneMask lanes) {
  run_with_shadows(op, warp, lanes);
  if ((warp.traced & lanes) == 0 || !op.site->has_user_line) return;
  Block& block = *warp.block;
  const std::string access = describe_access(op, warp, first_lane(warp.traced));
  const report::Location line = op.site->user_lines().front();
  const bool new_line =
      std::exchange(block.traced_line, static_cast<int32_t>(line.line)) != static_cast<int32_t>(line.line);
  if (new_line || !access.empty()) block.grid->config.trace->print(line, access);
}

}  // namespace warpwise::engine
