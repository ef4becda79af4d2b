#include "checks/race/load_use.hpp"

#include <algorithm>

namespace warpwise::checks {
namespace {

bool meet(engine::LaneMask readers, engine::LaneMask storers, unsigned lane_bits) {
  const auto groups = [&](engine::LaneMask lanes) {
    engine::LaneMask leaders = 0;
    for (const unsigned lane : engine::EachLane(lanes)) leaders |= engine::lane_bit(lane & ~lane_bits);
    return leaders;
  };
  return readers != 0 && storers != 0 && (groups(readers) & groups(storers)) != 0;
}

}  // namespace

const Sinks& LoadUse::sinks_of(const engine::Kernel& kernel, uint32_t load) {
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
      if (meet((*readers->second)[warp], stored_[site][warp], sinks.lane_bits)) return true;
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
    if (readers.used || readers.own != ThreadSet{} || readers.early != ThreadSet{}) all.reset();
    for (uint32_t warp = 0; all && warp < warps_; ++warp) (*all)[warp] |= readers.foreign[warp];
  }
}

uint32_t StoreLog::add_row(uint32_t site) {
  sites_.push_back(site);
  earlier_lanes_.resize(lanes_.size() + warps_);
  lanes_.resize(earlier_lanes_.size());
  return lanes_.size() - warps_;
}

void StoreLog::note_race(const LaneAccess& load, const Record& write, bool in_this_block) {
  const SitePair sites{load.record.site, write.site};
  if (latest_ == nullptr || latest_->first != sites) {
    const auto [entry, added] = readers_.try_emplace(sites);
    if (added) {
      const Sinks& sinks = use_.sinks_of(kernel_, load.record.site);
      entry->second = {.first_exchange = sinks.first_exchange, .used = sinks.anything};
    }
    latest_ = &*entry;
  }
  Readers& readers = latest_->second;
  const bool is_early =
      load.record.block == write.block && load.record.warp == write.warp && readers.first_exchange < write.site;
  ThreadSet& threads = !in_this_block ? readers.foreign : is_early ? readers.early : readers.own;
  threads[load.record.warp] |= engine::lane_bit(load.lane);
}

void StoreLog::end_block() {
  for (auto& [race, readers] : readers_) {
    const ThreadSet own = std::exchange(readers.own, {}), early = std::exchange(readers.early, {});
    if (readers.used || (own == ThreadSet{} && early == ThreadSet{})) continue;
    const Sinks& sinks = use_.sinks_of(kernel_, race.first);
    for (uint32_t site : sinks.stores) {
      for (uint32_t warp = 0; warp < warps_; ++warp) {
        const engine::LaneMask storers = lanes_[rows_[site] + warp];
        readers.used |= meet(own[warp], storers, sinks.lane_bits) || (early[warp] & storers) != 0;
      }
    }
  }
  for (size_t at = 0; at < lanes_.size(); ++at) earlier_lanes_[at] |= std::exchange(lanes_[at], 0);
}

}  // namespace warpwise::checks
