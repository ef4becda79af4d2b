#include "perf/counters.hpp"

namespace warpwise::perf {
namespace {

// Nsight Compute averages over machine instructions, and counts a lane as active when only a predicate holds it back.
class Tally {
 public:
  void add_ptx(uint64_t executions) { counters_.warp_instructions += executions; }

  void add(const FinishedLaunch& launch, const Stretch& stretch, double instructions) {
    const Stretch::Origin& origin = launch.workload.origin_of(stretch);
    instructions_ += instructions * launch.tallies[origin.block].executions / origin.copies;
    lanes_ += instructions * launch.tallies[origin.block].lanes / origin.copies;
  }

  void add(const Traffic& traffic) {
    if (traffic.is_shared()) {
      counters_.shared_wavefronts += traffic.passes.wavefronts;
      counters_.shared_wavefronts_ideal += traffic.passes.ideal_wavefronts;
    } else if (traffic.is_bulk()) {
      (traffic.is_load() ? counters_.bulk_load_bytes : counters_.bulk_store_bytes) += traffic.passes.bytes;
    } else if (traffic.is_global() && !traffic.is_atomic()) {
      (traffic.is_load() ? counters_.global_load_requests : counters_.global_store_requests) += traffic.requests;
      (traffic.is_load() ? counters_.global_load_sectors : counters_.global_store_sectors) += traffic.passes.sectors;
    }
  }

  report::Counters counters() const {
    report::Counters counters = counters_;
    counters.active_lanes = instructions_ > 0 ? lanes_ / instructions_ : 0;
    return counters;
  }

 private:
  report::Counters counters_;
  double instructions_ = 0, lanes_ = 0;
};

}  // namespace

report::Counters count_launch(const FinishedLaunch& launch) {
  Tally tally;
  for (uint32_t block = 0; block < launch.tallies.size(); ++block) {
    tally.add_ptx(launch.tallies[block].executions * launch.target.kernel.basic_blocks[block].site_count);
  }
  for (const Stretch& stretch : launch.target.code.stretches) tally.add(launch, stretch, stretch.work.instructions);
  for (const Traffic& traffic : launch.workload.traffic) tally.add(traffic);
  return tally.counters();
}

std::vector<report::LineCost> count_lines(const FinishedLaunch& launch) {
  const SourceLines& source = launch.source;
  if (source.locations.empty()) return {};
  const std::vector<double> site_shares = time_shares(launch.target, launch.workload);
  std::vector<Tally> tallies(source.locations.size());
  std::vector<double> shares(source.locations.size());
  for (const engine::Site& site : launch.target.kernel.sites) {
    const auto line = source.of_sites[site.index];
    if (!line) continue;
    tallies[*line].add_ptx(launch.tallies[site.basic_block].executions);
    constexpr double kVanishing = 1e-6;  // So that a line without machine instructions has a mean too.
    tallies[*line].add(launch, Stretch{{{site.basic_block}}}, kVanishing);
    shares[*line] += site_shares[site.index];
  }
  for (const Stretch& stretch : launch.target.code.stretches) {
    for (const auto& [site, work] : stretch.parts) {
      if (const auto line = source.of_sites[site]) tallies[*line].add(launch, stretch, work.instructions);
    }
  }
  for (const Traffic& traffic : launch.workload.traffic) {
    if (const auto line = source.of_sites[traffic.site->index]) tallies[*line].add(traffic);
  }

  std::vector<report::LineCost> lines;
  for (size_t line = 0; line < tallies.size(); ++line) {
    const report::Counters counters = tallies[line].counters();
    if (counters.warp_instructions > 0) lines.push_back({source.locations[line], shares[line], counters});
  }
  return lines;
}

}  // namespace warpwise::perf
