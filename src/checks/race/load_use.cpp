#include "checks/race/load_use.hpp"

#include <algorithm>
#include <set>

#include "engine/execute/detours.hpp"

namespace warpwise::checks {
namespace {

using engine::Operation;

bool meet(engine::LaneMask readers, engine::LaneMask storers, bool across_lanes) {
  return across_lanes ? readers != 0 && storers != 0 : (readers & storers) != 0;
}

// Marks the sites that run or not by this branch. False if it is no branch, or if those do more than compute.
bool mark_sides(const engine::Kernel& kernel, const engine::Site& branch, std::vector<bool>& chosen) {
  const engine::Step& step = kernel.code->steps[branch.basic_block];
  if (step.control != engine::Control::kBranch || step.end->site != &branch) return false;
  const auto region = engine::find_region(kernel, branch.basic_block);
  if (!region) return false;
  for (uint32_t at = region->branch + 1; at < region->join; ++at)
    std::fill_n(chosen.begin() + kernel.basic_blocks[at].first_site, kernel.basic_blocks[at].site_count, true);
  return true;
}

}  // namespace

LoadUse::Sinks LoadUse::find_sinks(const engine::Kernel& kernel, const engine::Site& load) {
  if (!load.facts.is(Operation::kLoad)) return {.anything = true};
  Sinks sinks;
  std::vector<bool> reached(load.function->registers.size());
  std::vector<bool> chosen(kernel.sites.size());  // The value decides whether they run.
  std::set<uint32_t> branches;
  for (uint32_t output : load.facts.outputs) reached[output] = true;
  for (bool changed = true; std::exchange(changed, false);) {
    sinks.stores.clear();
    for (const engine::Site& site : kernel.sites) {
      const engine::Facts& facts = site.facts;
      if (site.function != load.function) continue;
      const bool is_given = std::ranges::any_of(facts.inputs, [&](uint32_t in) { return reached[in]; });
      if (!is_given && !chosen[site.index]) continue;
      if (facts.is(Operation::kBranch)) {
        if (!is_given || !branches.insert(site.index).second) continue;
        if (!mark_sides(kernel, site, chosen)) return {.anything = true};
        changed = true;
      } else if (facts.is(Operation::kStore, Operation::kAtomic)) {
        // A store that was skipped might have been made.
        if (chosen[site.index] || (site.instruction->guard && reached[facts.inputs[0]])) return {.anything = true};
        // Other stores are not seen.
        if (!facts.has(engine::Modifier::kGlobal) && !facts.has(engine::Modifier::kShared)) return {.anything = true};
        sinks.stores.push_back(site.index);
      } else if (facts.outputs.empty() || site.cost == engine::Cost::kBarrier) {
        return {.anything = true};
      }
      sinks.across_lanes |= site.cost == engine::Cost::kShuffle || site.cost == engine::Cost::kMatrix;
      for (uint32_t output : facts.outputs) {
        changed |= !reached[output];
        reached[output] = true;
      }
    }
  }
  return sinks;
}

const LoadUse::Sinks& LoadUse::sinks_of(const engine::Kernel& kernel, uint32_t load) {
  std::scoped_lock lock(mutex_);
  const auto [entry, added] = sinks_.try_emplace(load);
  if (added) entry->second = find_sinks(kernel, kernel.sites[load]);
  return entry->second;
}

bool LoadUse::is_unused(const engine::Kernel& kernel, SitePair race) {
  const auto readers = readers_.find(race);
  if (readers == readers_.end() || !readers->second) return false;
  const Sinks& sinks = sinks_of(kernel, race.first);
  return std::ranges::none_of(sinks.stores, [&](uint32_t site) {
    for (unsigned warp = 0; warp < engine::kLanes; ++warp) {
      if (meet((*readers->second)[warp], stored_[site][warp], sinks.across_lanes)) return true;
    }
    return false;
  });
}

StoreLog::StoreLog(const engine::Kernel& kernel, uint32_t threads, LoadUse& use)
    : kernel_(kernel),
      warps_((threads + engine::kLanes - 1) / engine::kLanes),
      use_(use),
      rows_(kernel.sites.size()),
      lanes_(warps_),
      earlier_lanes_(warps_) {}

StoreLog::~StoreLog() {
  for (uint32_t site : sites_) {
    ThreadSet& stored = use_.stored_[site];
    for (uint32_t warp = 0; warp < warps_; ++warp) stored[warp] |= earlier_lanes_[rows_[site] + warp];
  }
  for (const auto& [race, readers] : readers_) {
    std::optional<ThreadSet>& all = use_.readers_.try_emplace(race, ThreadSet{}).first->second;
    // A block that was cut short might have gone on to use its values.
    if (readers.used || readers.own != ThreadSet{}) all.reset();
    for (uint32_t warp = 0; all && warp < warps_; ++warp) (*all)[warp] |= readers.foreign[warp];
  }
}

uint32_t StoreLog::add_row(uint32_t site) {
  sites_.push_back(site);
  earlier_lanes_.resize(lanes_.size() + warps_);
  lanes_.resize(earlier_lanes_.size());
  return lanes_.size() - warps_;
}

void StoreLog::note_race(const LaneAccess& load, uint32_t write_site, bool in_this_block) {
  const SitePair sites{load.record.site, write_site};
  if (latest_ == nullptr || latest_->first != sites) {
    const auto [entry, added] = readers_.try_emplace(sites);
    if (added) entry->second.used = use_.sinks_of(kernel_, load.record.site).anything;
    latest_ = &*entry;
  }
  Readers& readers = latest_->second;
  (in_this_block ? readers.own : readers.foreign)[load.record.warp] |= engine::lane_bit(load.lane);
}

void StoreLog::end_block() {
  for (auto& [race, readers] : readers_) {
    const ThreadSet own = std::exchange(readers.own, {});
    if (readers.used || own == ThreadSet{}) continue;
    const LoadUse::Sinks& sinks = use_.sinks_of(kernel_, race.first);
    for (uint32_t site : sinks.stores) {
      for (uint32_t warp = 0; warp < warps_; ++warp)
        readers.used |= meet(own[warp], lanes_[rows_[site] + warp], sinks.across_lanes);
    }
  }
  for (size_t at = 0; at < lanes_.size(); ++at) earlier_lanes_[at] |= std::exchange(lanes_[at], 0);
}

}  // namespace warpwise::checks
