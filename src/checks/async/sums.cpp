#include "checks/async/sums.hpp"

#include <algorithm>
#include <map>

namespace warpwise::checks::async {
namespace {

using engine::Async;
using engine::Operation;
using engine::Site;

bool only_copies(const Site& site) {
  return site.facts.is(Operation::kMove) ||
         (site.facts.is(Operation::kStore) && (site.facts.has(engine::Modifier::kLocal) || site.module->debug));
}

}  // namespace

SumsPlan::SumsPlan(const engine::Kernel& kernel) : actions(kernel.basic_blocks.size()) {
  std::map<std::pair<const ptx::Function*, uint32_t>, uint32_t> numbers;
  const auto followed = [&](const Site& site, const std::vector<uint32_t>& list) {
    std::vector<uint32_t> found;
    for (const uint32_t reg : list) {
      if (const auto entry = numbers.find({site.function, reg}); entry != numbers.end()) found.push_back(entry->second);
    }
    return found;
  };
  for (size_t before = ~size_t{0}; std::exchange(before, numbers.size()) != numbers.size();) {
    for (const Site& site : kernel.sites) {
      if (site.async != Async::kProduct && (!only_copies(site) || followed(site, site.facts.inputs).empty())) continue;
      for (const uint32_t reg : site.facts.outputs) numbers.try_emplace({site.function, reg}, numbers.size());
    }
  }
  registers = numbers.size();
  for (size_t at = 0; at < actions.size(); ++at) {
    const engine::BasicBlock& block = kernel.basic_blocks[at];
    for (const Site& site : std::span(kernel.sites).subspan(block.first_site, block.site_count)) {
      Action action{&site, followed(site, site.facts.inputs), followed(site, site.facts.outputs)};
      if (site.facts.is(Operation::kWgmma) || !action.inputs.empty() || !action.outputs.empty())
        actions[at].push_back(std::move(action));
    }
  }
}

void SumsTracker::begin_block(uint64_t block, uint32_t warps) {
  block_ = block;
  warps_.assign(warps, {.registers = std::vector<Pending>(plan_.registers)});
}

// Lanes that have parted may come one group after the other. The first lane speaks for the warp.
void SumsTracker::on_step(uint32_t basic_block, uint32_t warp, LaneMask lanes) {
  if (!engine::has_lane(lanes, 0)) return;
  for (const SumsPlan::Action& action : plan_.actions[basic_block]) apply(action, warp);
}

void SumsTracker::apply(const SumsPlan::Action& action, uint32_t number) {
  constexpr unsigned kLane = 0;
  Warp& warp = warps_[number];
  const Site& site = *action.site;
  const auto side = [&](const Site* at) {
    return Hazard::Side{{.site = at, .warp = static_cast<uint8_t>(number), .operation = at->async}, block_, kLane};
  };
  Pending read;
  for (const uint32_t reg : action.inputs) {
    if (warp.registers[reg].operation > read.operation) read = warp.registers[reg];
  }
  Pending written = only_copies(site) ? read : Pending{};
  if (!only_copies(site) && !warp.groups.is_complete(read.operation, kLane)) {
    evidence_.add({.kind = Hazard::Kind::kSumsPending,
                   .later = side(&site),
                   .earlier = side(read.product),
                   .standing = warp.groups.standing(read.operation, kLane)});
  }
  if (site.async == Async::kProduct) {
    written = {warp.groups.issue(), &site};
    if (!std::exchange(warp.fenced, true))
      evidence_.add({.kind = Hazard::Kind::kNoProductFence, .later = side(&site), .earlier = side(&site)});
  } else if (site.async == Async::kProductFence) {
    warp.fenced = true;
  } else if (site.async == Async::kCommit) {
    warp.groups.commit(engine::lane_bit(kLane));
  } else if (site.async == Async::kWait) {
    warp.groups.wait(site, engine::lane_bit(kLane), site.instruction->operands[0].bits);
  }
  for (const uint32_t reg : action.outputs) warp.registers[reg] = written;
}

}  // namespace warpwise::checks::async
