#include "perf/model/caches.hpp"

#include <algorithm>

#include "perf/model/fitted.hpp"

namespace warpwise::perf {
namespace {

using fitted::kL2Keeps;
using fitted::kL2Spills;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
double share_beyond(double capacity, double need) { return need > capacity ? 1 - capacity / need : 0; }

}  // namespace

double range_bytes(const Traffic& traffic) {
  return std::min(traffic.end_address - traffic.first_address, traffic.largest_allocation_bytes);
}

double CacheModel::BufferUse::bytes() const {
  return std::min<double>(requested_bytes, std::min(end_address - first_address, allocation_bytes));
}

CacheModel::CacheModel(const Target& target, const Workload& workload, const Placement& placement)
    : placement_(placement),
      l1_bytes_(target.profile.architecture.l1_bytes),
      l2_bytes_(kL2Keeps * target.profile.l2_bytes),
      warps_per_multiprocessor_(placement.blocks_per_multiprocessor * workload.warps_per_block()) {
  const device::Profile& profile = target.profile;
  if (profile.architecture.major >= 7) {  // Shared memory is carved out of L1.
    l1_bytes_ = std::max(l1_bytes_ / 8, l1_bytes_ - placement.blocks_per_multiprocessor * workload.block.shared_bytes);
  }
  uses_.reserve(workload.traffic.size());
  for (const Traffic& traffic : workload.traffic) {
    if (traffic.is_global()) add_to_use(traffic, !traffic.is_load());
    if (traffic.is_local()) local_bytes_ = warps_per_multiprocessor_ * device::kWarpSize * target.code.local_bytes;
  }
  footprint_bytes_ = local_bytes_ * placement.multiprocessors;
  for (const BufferUse& use : uses_) {
    const BufferUse* read = use.written ? find_use(use.allocation, false) : nullptr;
    const bool in_place =
        read != nullptr && read->first_address < use.end_address && use.first_address < read->end_address;
    footprint_bytes_ += std::max(0.0, use.bytes() - (in_place ? read->bytes() : 0));
  }
  spilled_share_ = std::clamp(ratio(footprint_bytes_ - l2_bytes_, (kL2Spills - kL2Keeps) * profile.l2_bytes), 0.0, 1.0);
}

const CacheModel::BufferUse* CacheModel::find_use(uint64_t allocation, bool written) const {
  const auto found = std::ranges::find_if(
      uses_, [&](const BufferUse& use) { return use.allocation == allocation && use.written == written; });
  return found == uses_.end() ? nullptr : &*found;
}

void CacheModel::add_to_use(const Traffic& traffic, bool written) {
  const BufferUse* known = find_use(traffic.allocation, written);
  BufferUse& use = known != nullptr ? uses_[known - uses_.data()]
                                    : uses_.emplace_back(BufferUse{traffic.allocation, written, traffic.first_address});
  use.first_address = std::min(use.first_address, traffic.first_address);
  use.end_address = std::max(use.end_address, traffic.end_address);
  use.allocation_bytes = std::max(use.allocation_bytes, traffic.largest_allocation_bytes);
  use.requested_bytes += traffic.passes.memory_bytes;
}

// The sectors that a warp comes back to after the warps beside it have pushed them out.
double CacheModel::evicted_share(const Traffic& traffic, double cache_bytes, double warps) const {
  const Reuse& reuse = traffic.reuse;
  const double between = std::min(ratio(reuse.distance, reuse.repeated_sectors) * kLineBytes * warps, footprint_bytes_);
  return ratio(reuse.repeated_sectors, reuse.sectors) * share_beyond(cache_bytes, between);
}

void CacheModel::add_l1_misses(const Traffic& traffic, Misses& misses) const {
  misses.l2_share = 1;
  misses.l2_requests = traffic.requests;
  const Reuse& reuse = traffic.reuse;
  if (!traffic.is_load() || traffic.is_bulk() || traffic.site->order != engine::Order::kWeak || reuse.sectors == 0)
    return;

  const double evicted = evicted_share(traffic, l1_bytes_, warps_per_multiprocessor_);
  const double in_own_block = ratio(reuse.new_sectors, reuse.sectors) + evicted;
  // What fits in L1 is fetched once for all the blocks of a multiprocessor.
  const double range = range_bytes(traffic), too_large = share_beyond(l1_bytes_, range);
  const double once = ratio(range / kSectorBytes * placement_.multiprocessors, traffic.passes.sectors);
  misses.l2_share = std::min({1.0, in_own_block, once + in_own_block * too_large});
  // Warps run abreast, so one that finds another's fetch under way still waits for it.
  const double cold = std::min(1.0, ratio(reuse.cold_requests, reuse.requests) + evicted);
  misses.l2_requests *= cold * std::min(1.0, 1 / placement_.waves + once + too_large);
}

void CacheModel::add_l2_misses(const Traffic& traffic, Misses& misses) const {
  const PassCounts<uint64_t>& passes = traffic.passes;
  const BufferUse& use = *find_use(traffic.allocation, !traffic.is_load());
  // To change part of a burst, memory must read it first.
  const bool sparse = use.bytes() > 1.5 * passes.bytes * ratio(use.requested_bytes, passes.memory_bytes);
  const bool read_anyway = find_use(traffic.allocation, false) != nullptr;
  const double trips = !traffic.is_load() && (sparse || traffic.is_atomic()) && !read_anyway ? 2 : 1;
  misses.memory_bytes = trips * spilled_share_ * use.bytes() * ratio(passes.memory_bytes, use.requested_bytes);

  const double at_random = share_beyond(l2_bytes_, ratio(traffic.spans, traffic.scattered_requests)) *
                           ratio(traffic.scattered_requests, traffic.requests) * misses.l2_share;
  const double evicted = evicted_share(traffic, l2_bytes_, warps_per_multiprocessor_ * placement_.multiprocessors);
  const bool is_scattered = passes.sectors > 1.5 * passes.ideal_sectors;
  misses.memory_bursts =
      trips * spilled_share_ * std::max(at_random, is_scattered ? evicted : 0) * passes.memory_bytes / kBurstBytes;
  if (!is_scattered) misses.memory_bytes += spilled_share_ * evicted * passes.memory_bytes;

  const double fetches = std::max(misses.memory_bursts, misses.memory_bytes / kBurstBytes);
  const double chance = std::min(ratio(fetches, misses.l2_requests), std::max(spilled_share_, at_random));
  misses.memory_requests = misses.l2_requests * chance;
}

double CacheModel::moved_bytes() const {
  double bytes = 0;
  for (const BufferUse& use : uses_) bytes += use.bytes();
  return bytes;
}

// Stores go through to L2, as those to global memory do.
Misses CacheModel::local_misses(const Traffic& traffic) const {
  const PassCounts<uint64_t>& passes = traffic.passes;
  const double l2_share = traffic.is_load() ? share_beyond(l1_bytes_, local_bytes_) : 1;
  const double memory_share = l2_share * (l2_bytes_ > 0 ? share_beyond(l2_bytes_, footprint_bytes_) : 1);
  const bool is_scattered = passes.sectors < 2 * passes.lines;
  return {.l2_share = l2_share,
          .buffer_bytes = footprint_bytes_,
          .l2_requests = l2_share * traffic.requests,
          .memory_requests = memory_share * traffic.requests,
          .memory_bytes = memory_share * passes.sectors * kSectorBytes,
          .memory_bursts = is_scattered ? memory_share * passes.sectors * (traffic.is_load() ? 1 : 2) : 0};
}

Misses CacheModel::misses(const Traffic& traffic) const {
  if (traffic.is_local()) return local_misses(traffic);
  if (l2_bytes_ == 0) return {.memory_bytes = static_cast<double>(traffic.passes.memory_bytes)};
  const BufferUse& use = *find_use(traffic.allocation, !traffic.is_load());
  Misses misses{.buffer_bytes = static_cast<double>(use.end_address - use.first_address)};
  add_l1_misses(traffic, misses);
  if (spilled_share_ > 0) add_l2_misses(traffic, misses);
  return misses;
}

}  // namespace warpwise::perf
