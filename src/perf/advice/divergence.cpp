// Each basic block's idle lanes are blamed on the branch that split warps most often among those that control it. The
// gain is that of running the same work in full warps.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "perf/advice/advice.hpp"

namespace warpwise::perf {
namespace {

constexpr double kMostFill = 0.8;  // Fuller warps are as good as data-dependent code gets.

// The blocks between a branch and the place where its lanes meet again. Blocks are in topological order, and a loop's
// are together, so they form a range.
struct BlockRange {
  uint32_t first, end;
  bool is_loop = false;
};

BlockRange range_after(const engine::Kernel& kernel, uint32_t branch) {
  BlockRange range{branch + 1, branch + 1};
  std::vector<bool> reached(kernel.basic_blocks.size());
  reached[branch] = true;
  for (uint32_t block = branch; block < range.end; ++block) {
    if (!reached[block]) continue;
    for (const uint32_t successor : kernel.basic_blocks[block].successors) {
      reached[successor] = true;
      range.first = std::min(range.first, successor);
      range.end = std::max(range.end, successor);
    }
  }
  range.is_loop = range.first <= branch;
  return range;
}

struct Culprit {
  uint32_t site = 0;
  bool is_loop = false;
  std::vector<uint32_t> blocks;
};

// By source line, because the copies of an unrolled branch are one mistake.
std::map<std::optional<uint32_t>, Culprit> find_culprits(const FinishedLaunch& launch) {
  const engine::Kernel& kernel = launch.target.kernel;
  std::vector<std::pair<uint32_t, uint64_t>> splits(launch.observations.splits.begin(),
                                                    launch.observations.splits.end());
  std::ranges::stable_sort(splits, std::greater(), &std::pair<uint32_t, uint64_t>::second);

  std::map<std::optional<uint32_t>, Culprit> culprits;
  std::vector<bool> blamed(kernel.basic_blocks.size());
  for (const auto& [branch, count] : splits) {
    const uint32_t site = sites_of(kernel, branch).back().index;
    const BlockRange range = range_after(kernel, branch);
    Culprit& culprit = culprits.try_emplace(launch.source.of_sites[site], Culprit{site}).first->second;
    culprit.is_loop |= range.is_loop;
    for (uint32_t block = range.first; block < range.end; ++block) {
      if (!blamed[block] && launch.tallies[block].executions > 0) culprit.blocks.push_back(block);
      blamed[block] = true;
    }
  }
  for (auto& [line, culprit] : culprits) std::ranges::sort(culprit.blocks);
  return culprits;
}

double mean_lanes(const engine::Launch::Tally& tally) { return static_cast<double>(tally.lanes) / tally.executions; }

std::optional<Advice> judge(const FinishedLaunch& launch, const Culprit& culprit) {
  const double full = mean_lanes(launch.tallies.front());
  double instructions = 0, lanes = 0;
  for (const Stretch& stretch : launch.target.code.stretches) {
    const Stretch::Origin& origin = launch.workload.origin_of(stretch);
    if (!std::ranges::binary_search(culprit.blocks, origin.block)) continue;
    instructions += stretch.work.instructions / origin.copies * launch.tallies[origin.block].executions;
    lanes += stretch.work.instructions / origin.copies * launch.tallies[origin.block].lanes;
  }
  if (lanes >= kMostFill * full * instructions) return {};

  Workload packed = launch.workload;
  for (const uint32_t block : culprit.blocks)
    packed.executions[block] *= std::min(1.0, mean_lanes(launch.tallies[block]) / full);
  const double gain_ns = gain_of(launch, packed);
  if (!matters(launch, gain_ns)) return {};
  const std::string busy = fmt::format("on average {:.1f} of {:.0f} lanes are busy", lanes / instructions, full);
  if (culprit.is_loop) {
    return Advice{report::Kind::kDivergence, culprit.site, gain_ns,
                  "lanes leave this loop at different times, and a warp costs what its longest lane costs: " + busy,
                  "give the 32 threads of a warp similar amounts of work, by sorting or regrouping the items"};
  }
  return Advice{report::Kind::kDivergence, culprit.site, gain_ns,
                "lanes part at this branch, and a warp runs each side in turn: " + busy,
                "arrange the work so that the 32 threads of a warp take the same side"};
}

}  // namespace

void advise_on_divergence(const FinishedLaunch& launch, Findings& findings) {
  if (launch.observations.splits.empty()) return;
  for (const auto& [line, culprit] : find_culprits(launch)) {
    // Branches inside a library's function, such as sinf, are not the user's to change.
    if (launch.target.kernel.sites[culprit.site].in_library()) continue;
    if (auto advice = judge(launch, culprit)) {
      findings.push_back(to_finding(launch, std::move(*advice)));
      findings.back().picture.timeline = launch.observations.timeline;
    }
  }
}

}  // namespace warpwise::perf
