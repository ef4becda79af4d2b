#include "checks/host/dependent_launch.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace warpwise::checks::host {
namespace {

using engine::Operation;

bool is_wait(const engine::Site& site) {
  return site.facts.is(Operation::kGridDependency) && site.facts.has(engine::Modifier::kWait);
}

// One warp often waits for all, and tells the others through a barrier or a flag. A call may hide either.
bool may_follow_a_wait(const engine::Site& site) {
  return is_wait(site) || site.order != engine::Order::kWeak ||
         site.facts.is(Operation::kBarrier, Operation::kMemoryBarrier, Operation::kAtomic, Operation::kShuffle,
                       Operation::kCall);
}

}  // namespace

std::vector<bool> sites_before_wait(const engine::Kernel& kernel) {
  std::vector<bool> early(kernel.sites.size(), true);
  if (std::ranges::none_of(kernel.sites, is_wait)) return early;

  std::vector<bool> entered_late(kernel.basic_blocks.size());
  std::vector<uint32_t> open(kernel.basic_blocks.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    const engine::BasicBlock& block = kernel.basic_blocks[open.back()];
    bool late = entered_late[open.back()];
    open.pop_back();
    for (const engine::Site& site : std::span(kernel.sites).subspan(block.first_site, block.site_count)) {
      late |= site.function != kernel.entry || may_follow_a_wait(site);
      early[site.index] = !late;
    }
    for (const uint32_t next : block.successors) {
      if (!late || entered_late[next]) continue;
      entered_late[next] = true;
      open.push_back(next);
    }
  }
  return early;
}

bool releases_dependent_early(const engine::Kernel& kernel) {
  return std::ranges::any_of(kernel.sites, [](const engine::Site& site) {
    return site.facts.is(Operation::kGridDependency) && !is_wait(site);
  });
}

}  // namespace warpwise::checks::host
