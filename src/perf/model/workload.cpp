#include "perf/model/workload.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise::perf {
namespace {

// Words that were loaded one by one meet in the banks just as often when they come together.
void change_width(Traffic& traffic, uint32_t width) {
  PassCounts<uint64_t>& passes = traffic.passes;
  const bool pairs =
      traffic.is_load() && (traffic.scattered_requests == 0 || (traffic.strides && traffic.strides->lanes_pair_up));
  const double kept = std::min(1.0, static_cast<double>(width) / traffic.width);
  passes.ideal_wavefronts = traffic.requests * least_wavefronts(width, pairs);
  passes.wavefronts = std::max<uint64_t>(std::llround(passes.wavefronts * kept), passes.ideal_wavefronts);
  traffic.width = width;
}

Traffic traffic_of(const Spill& spill, const Target& target, const Workload& workload) {
  const auto words = static_cast<uint64_t>(spill.words * workload.executions_of(target.code.stretches[spill.stretch]));
  return {.site = &target.kernel.sites[spill.site],
          .space = engine::Space::kLocal,
          .kind = spill.is_load ? engine::AccessKind::kLoad : engine::AccessKind::kStore,
          .width = kWordBytes,
          .requests = words,
          .passes = {.bytes = words * kLineBytes,
                     .sectors = words * (kLineBytes / kSectorBytes),
                     .lines = words,
                     .wavefronts = words}};
}

// Adds up `count(block)` over the basic blocks that lead into a loop from outside it.
template <class Count>
double sum_over_entries(const engine::Kernel& kernel, uint32_t head, Count count) {
  double sum = 0;
  for (uint32_t block = 0; block < head; ++block) {
    if (std::ranges::count(kernel.basic_blocks[block].successors, head) > 0) sum += count(block);
  }
  return sum;
}

// The lanes that come into the loop around a site from outside it.
double lanes_entering(const engine::Kernel& kernel, const engine::Site& site,
                      std::span<const engine::Launch::Tally> tallies) {
  const uint32_t head = innermost_loops(kernel)[site.basic_block];
  const double lanes = sum_over_entries(kernel, head, [&](uint32_t block) { return tallies[block].lanes; });
  return std::min<double>(lanes, tallies[site.basic_block].lanes);
}

// How often a loop polls an mbarrier depends on the engine's schedule. A GPU suspends the warp, so one trip counts.
void leave_out_polling(const engine::Kernel& kernel, std::vector<double>& executions) {
  const auto polls = [](const engine::Site& site) {
    return site.async == engine::Async::kBarrier && site.facts.has(engine::Modifier::kWait);
  };
  const auto works = [&](const engine::Site& site) {
    return !polls(site) && (site.async != engine::Async::kNone || site.cost == engine::Cost::kMemory ||
                            site.cost == engine::Cost::kAtomic);
  };
  if (std::ranges::none_of(kernel.sites, polls)) return;
  const std::vector<engine::BasicBlock>& blocks = kernel.basic_blocks;
  for (uint32_t last = 0; last < blocks.size(); ++last) {
    for (const uint32_t head : blocks[last].successors) {
      if (head > last) continue;
      const std::span body(kernel.sites.begin() + blocks[head].first_site,
                           kernel.sites.begin() + blocks[last].first_site + blocks[last].site_count);
      if (std::ranges::none_of(body, polls) || std::ranges::any_of(body, works)) continue;
      const double entries = sum_over_entries(kernel, head, [&](uint32_t block) { return executions[block]; });
      for (uint32_t block = head; block <= last; ++block) executions[block] = std::min(executions[block], entries);
    }
  }
}

}  // namespace

const Stretch::Origin& Workload::origin_of(const Stretch& stretch) const {
  return *std::ranges::max_element(
      stretch.origins, {}, [&](const Stretch::Origin& origin) { return executions[origin.block] / origin.copies; });
}

void scale(Traffic& traffic, double factor) {
  PassCounts<uint64_t>& passes = traffic.passes;
  for (uint64_t* count : {&traffic.requests, &traffic.scattered_requests, &traffic.spans, &passes.bytes,
                          &passes.sectors, &passes.ideal_sectors, &passes.lines, &passes.memory_bytes,
                          &passes.wavefronts, &passes.ideal_wavefronts, &passes.turns}) {
    *count = std::llround(*count * factor);
  }
}

uint32_t least_wavefronts(uint32_t width, bool lanes_pair_up) {
  return std::max(1U, width / kWordBytes / (lanes_pair_up ? 2 : 1));
}

Workload make_workload(const Target& target, uint64_t blocks, device::BlockUse block,
                       std::span<const engine::Launch::Tally> tallies, const Observations& observations) {
  Workload workload{.blocks = blocks, .block = block, .traffic = observations.traffic, .balance = observations.balance};
  workload.executions.reserve(tallies.size());
  for (const engine::Launch::Tally& tally : tallies) workload.executions.push_back(tally.executions);
  leave_out_polling(target.kernel, workload.executions);
  for (const engine::Site& site : target.kernel.sites) {
    if (site.async == engine::Async::kProduct) workload.products.push_back(&site);
  }

  for (Traffic& traffic : workload.traffic) {
    const MachineSite& machine = target.code.sites[traffic.site->index];
    if (traffic.is_local() && traffic.requests > 0) {
      scale(traffic, machine.accesses > 0 ? workload.executions[traffic.site->basic_block] / traffic.requests : 0);
    } else if (traffic.is_shared() && target.profile.architecture.major >= 2) {
      if (machine.accesses != 1) scale(traffic, machine.accesses);
      if (machine.width != 0 && machine.width != traffic.width) change_width(traffic, machine.width);
    } else if (traffic.is_global() && machine.retry != MachineSite::Retry::kNone) {
      workload.contenders = std::max(workload.contenders, lanes_entering(target.kernel, *traffic.site, tallies));
    }
  }
  for (const Spill& spill : target.code.spills) workload.traffic.push_back(traffic_of(spill, target, workload));
  std::erase_if(workload.traffic, [](const Traffic& traffic) { return traffic.requests == 0; });
  if (!target.code.spills.empty())
    std::ranges::stable_sort(workload.traffic, {}, [](const Traffic& traffic) { return traffic.site->index; });
  return workload;
}

Placement place(const device::Profile& profile, const Workload& workload) {
  Placement placement{device::occupancy(profile.architecture, workload.block)};
  const double blocks = workload.blocks, most_blocks = std::ceil(blocks / profile.multiprocessors);
  placement.multiprocessors = std::min<double>(blocks, profile.multiprocessors);
  placement.blocks_per_multiprocessor = std::min<double>(most_blocks, std::max(placement.occupancy.blocks, 1U));
  placement.waves = std::ceil(most_blocks / placement.blocks_per_multiprocessor);
  // The multiprocessor with the heaviest block gets average ones beside it.
  const Balance& balance = workload.balance;
  const double heaviest = static_cast<double>(balance.heaviest_block) / std::max<uint64_t>(balance.instructions, 1);
  placement.busiest_share = std::min(1.0, std::max(heaviest, 1 / blocks) + (most_blocks - 1) / blocks);
  return placement;
}

}  // namespace warpwise::perf
