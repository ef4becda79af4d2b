#include "checks/race/tickets.hpp"

#include <algorithm>

namespace warpwise::checks {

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
    return draw.storage == &storage && std::ranges::count(draw.offsets, offset - draw.base) != 0;
  });
}

}  // namespace warpwise::checks
