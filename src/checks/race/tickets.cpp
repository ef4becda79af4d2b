#include "checks/race/tickets.hpp"

#include <algorithm>

namespace warpwise::checks {
namespace {

// nvcc gives an atomic a destination whether or not the source uses its result.
bool result_is_read(const engine::Site& site) {
  const ptx::Operand& result = site.instruction->operands[0];
  if (result.kind != ptx::Operand::Kind::kRegister) return false;
  const std::vector<ptx::Instruction>& body = site.function->body;
  return std::any_of(site.instruction + 1, body.data() + body.size(), [&](const ptx::Instruction& later) {
    return std::ranges::any_of(later.operands, [&](const ptx::Operand& operand) {
      return operand.kind == result.kind && operand.index == result.index;
    });
  });
}

}  // namespace

void Tickets::add(const engine::Access& access) {
  const auto earlier = std::ranges::find_if(
      draws_, [&](const Draw& draw) { return draw.site == access.site && draw.warp == access.warp; });
  Draw& draw = earlier != draws_.end() ? *earlier : draws_.emplace_back(Draw{access.site, access.warp});
  draw.storage = access.storage;
  draw.base = access.base;
  std::ranges::copy(access.offsets, draw.offsets);
}

bool Tickets::drawn_at(const engine::Storage& storage, uint64_t offset) const {
  return std::ranges::any_of(draws_, [&](const Draw& draw) {
    return draw.storage == &storage && std::ranges::count(draw.offsets, offset - draw.base) != 0 &&
           result_is_read(*draw.site);
  });
}

}  // namespace warpwise::checks
