#include "perf/model/caches.hpp"

#include <algorithm>

namespace warpwise::perf {
namespace {

// Repeated copies on the H100 run from L2 up to half its size, and wholly from memory above 85% of it.
constexpr double kL2Keeps = 0.5, kL2Spills = 0.85;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
double share_beyond(double capacity, double need) { return need > capacity ? 1 - capacity / need : 0; }

}  // namespace

double range_bytes(const Traffic& traffic) {
  return std::min(traffic.end_address - traffic.first_address, traffic.largest_allocation_bytes);
}

double CacheModel::Region::bytes() const {
  return std::min<double>(requested_bytes, std::min(end_address - first_address, allocation_bytes));
}

CacheModel::CacheModel(const device::Profile& profile, const Workload& workload, const Placement& placement)
    : placement_(placement),
      l1_bytes_(profile.architecture.l1_bytes),
      l2_bytes_(kL2Keeps * profile.l2_bytes),
      warps_per_multiprocessor_(placement.blocks_per_multiprocessor * workload.warps_per_block()) {
  if (profile.architecture.major >= 7) {  // Shared memory is carved out of L1.
    l1_bytes_ = std::max(l1_bytes_ / 8, l1_bytes_ - placement.blocks_per_multiprocessor * workload.block.shared_bytes);
  }
  regions_.reserve(workload.traffic.size());
  for (const Traffic& traffic : workload.traffic) {
    if (traffic.is_global()) add_to_region(traffic, !traffic.is_load());
  }
  for (const Region& region : regions_) {
    const Region* read = region.written ? find_region(region.allocation, false) : nullptr;
    const bool in_place =
        read != nullptr && read->first_address < region.end_address && region.first_address < read->end_address;
    footprint_bytes_ += std::max(0.0, region.bytes() - (in_place ? read->bytes() : 0));
  }
  spilled_share_ = std::clamp(ratio(footprint_bytes_ - l2_bytes_, (kL2Spills - kL2Keeps) * profile.l2_bytes), 0.0, 1.0);
}

const CacheModel::Region* CacheModel::find_region(uint64_t allocation, bool written) const {
  const auto found = std::ranges::find_if(
      regions_, [&](const Region& region) { return region.allocation == allocation && region.written == written; });
  return found == regions_.end() ? nullptr : &*found;
}

void CacheModel::add_to_region(const Traffic& traffic, bool written) {
  const Region* known = find_region(traffic.allocation, written);
  Region& region = known != nullptr ? regions_[known - regions_.data()]
                                    : regions_.emplace_back(Region{traffic.allocation, written, traffic.first_address});
  region.first_address = std::min(region.first_address, traffic.first_address);
  region.end_address = std::max(region.end_address, traffic.end_address);
  region.allocation_bytes = std::max(region.allocation_bytes, traffic.largest_allocation_bytes);
  region.requested_bytes += traffic.passes.memory_bytes;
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
  if (!traffic.is_load() || traffic.site->order != engine::Order::kWeak || reuse.sectors == 0) return;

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
  const Region& region = *find_region(traffic.allocation, !traffic.is_load());
  // To change part of a burst, memory must read it first.
  const bool sparse = region.bytes() > 1.5 * passes.bytes * ratio(region.requested_bytes, passes.memory_bytes);
  const bool read_anyway = find_region(traffic.allocation, false) != nullptr;
  const double trips = !traffic.is_load() && (sparse || traffic.is_atomic()) && !read_anyway ? 2 : 1;
  misses.memory_bytes = trips * spilled_share_ * region.bytes() * ratio(passes.memory_bytes, region.requested_bytes);

  const double at_random = share_beyond(l2_bytes_, ratio(traffic.spans, traffic.scattered_requests)) *
                           ratio(traffic.scattered_requests, traffic.requests) * misses.l2_share;
  const double evicted = evicted_share(traffic, l2_bytes_, warps_per_multiprocessor_ * placement_.multiprocessors);
  misses.memory_bursts = trips * spilled_share_ * std::max(at_random, evicted) * passes.memory_bytes / kBurstBytes;

  const double fetches = std::max(misses.memory_bursts, misses.memory_bytes / kBurstBytes);
  const double chance = std::min(ratio(fetches, misses.l2_requests), std::max(spilled_share_, at_random));
  misses.memory_requests = misses.l2_requests * chance;
}

Misses CacheModel::misses(const Traffic& traffic) const {
  if (l2_bytes_ == 0) return {.memory_bytes = static_cast<double>(traffic.passes.memory_bytes)};
  Misses misses;
  add_l1_misses(traffic, misses);
  if (spilled_share_ > 0) add_l2_misses(traffic, misses);
  return misses;
}

}  // namespace warpwise::perf
