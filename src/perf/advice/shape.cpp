// partial-warp, low-occupancy, small-blocks and tail. Each starts from the launch as the one before would leave it, so
// their gains add up.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "perf/advice/advice.hpp"
#include "report/text.hpp"

namespace warpwise::perf {
namespace {

using device::kWarpSize;
using report::counted;
using report::Kind;

constexpr double kLeastGainOfBlocks = 0.1;  // Other blocks change more than the model sees.

struct Change {
  Workload workload;
  Advice advice;
  double least_gain = kLeastGain;  // Of the launch's time, for advice that may not be possible to follow.
};

void scale_count(uint64_t& count, double factor) { count = std::llround(count * factor); }

uint32_t lanes_served_together(const FinishedLaunch& launch) {
  return launch.target.profile.architecture.moves_half_warps() ? kWarpSize / 2 : kWarpSize;
}

// Fewer, fuller warps. Contiguous requests join up; scattered ones still touch the same sectors.
void pack(Traffic& traffic, double warps, const device::Architecture& architecture) {
  PassCounts<uint64_t>& passes = traffic.passes;
  const bool uniform = passes.bytes <= traffic.requests * traffic.width;
  scale_count(traffic.requests, warps);
  if (traffic.scattered_requests > 0 || traffic.is_atomic()) return;
  for (uint64_t* count : {&passes.lines, &passes.wavefronts, &passes.turns}) scale_count(*count, warps);
  if (uniform) scale_count(passes.bytes, warps);
  if (uniform && architecture.moves_half_warps()) return;
  passes.sectors = std::max(traffic.requests, passes.bytes / kSectorBytes);
  passes.memory_bytes = passes.bytes;
}

// The same threads in blocks of another size.
Workload regroup(const FinishedLaunch& launch, const Workload& from, uint32_t threads) {
  Workload to = from;
  const double growth = static_cast<double>(threads) / from.block.threads;
  to.blocks = std::ceil(from.blocks / growth);
  to.block.threads = threads;
  scale_count(to.block.shared_bytes, growth);
  const double warps = to.warps() / from.warps();
  for (double& executions : to.executions) executions *= warps;
  if (from.block.threads % lanes_served_together(launch) != 0) {
    for (Traffic& traffic : to.traffic) pack(traffic, warps, launch.target.profile.architecture);
  }
  scale_count(to.balance.instructions, warps);
  scale_count(to.balance.heaviest_block, warps * growth);
  scale_count(to.balance.heaviest_warps, 1 / growth);
  return to;
}

std::optional<Change> fill_warps(const FinishedLaunch& launch, const Workload& workload) {
  const uint32_t threads = workload.block.threads, lanes = device::round_up(threads, kWarpSize);
  if (threads == lanes || workload.blocks == 1) return {};
  const bool splits_transactions =
      threads % lanes_served_together(launch) != 0 && lanes_served_together(launch) < kWarpSize;
  // The launch's reason then says why half a warp costs no more than a whole one.
  if (threads % lanes_served_together(launch) == 0 && launch.estimate.limited_by == Limit::kMemory) return {};
  return Change{
      regroup(launch, workload, lanes),
      {.kind = Kind::kPartialWarp,
       .evidence = fmt::format("a block of {} takes whole warps, so {} of its {} lanes are always idle{}",
                               counted(threads, "thread"), lanes - threads, lanes,
                               splits_transactions ? ", and memory, which serves aligned half-warps of 16, needs "
                                                     "many more transactions"
                                                   : ""),
       .change = "make the block a multiple of 32 threads"}};
}

std::optional<Change> enlarge_blocks(const FinishedLaunch& launch, const Workload& workload) {
  const device::Profile& profile = launch.target.profile;
  uint32_t threads = 256;
  while (threads > 0 && workload.blocks * workload.block.threads / threads < profile.multiprocessors) threads /= 2;
  if (workload.block.threads >= 128 || threads < std::max(kWarpSize, 2 * workload.block.threads)) return {};
  const Estimate now = estimate(launch.target, workload);
  const device::Occupancy& occupancy = now.placement.occupancy;
  const std::string cause =
      now.times[Limit::kBlockStart] > now.times[Limit::kLatency] || occupancy.limited_by != device::Resource::kBlocks
          ? fmt::format("{} starts at most one every {:.2f} ns", profile.name, profile.speed.block_start_ns)
          : fmt::format("a multiprocessor holds only {} of them, {:.0f}% of its warps", occupancy.blocks,
                        100 * occupancy.fraction);
  return Change{
      regroup(launch, workload, threads),
      {.kind = Kind::kSmallBlocks,
       .evidence = fmt::format("the launch has {} of only {}, and {}", counted(launch.workload.blocks, "block"),
                               counted(launch.workload.block.threads, "thread"), cause),
       .change = fmt::format("launch fewer blocks, of {} threads each", threads)},
      kLeastGainOfBlocks};
}

std::optional<Change> halve_shared_memory(const FinishedLaunch& launch, const Workload& workload) {
  const device::Occupancy occupancy = device::occupancy(launch.target.profile.architecture, workload.block);
  if (occupancy.fraction > 0.5 || occupancy.limited_by != device::Resource::kSharedMemory) return {};
  Change change{workload, {Kind::kLowOccupancy}};
  change.workload.block.shared_bytes /= 2;
  change.advice.evidence = fmt::format(
      "at {} bytes of shared memory a block, a multiprocessor holds {}, {:.0f}% of its warps: too few to hide latency",
      launch.workload.block.shared_bytes, counted(occupancy.blocks, "block"), 100 * occupancy.fraction);
  change.advice.change = "halve the block's shared memory, or let more threads share it";
  return change;
}

// As if the trips of the busiest loop were dealt out to more blocks.
std::optional<Change> widen_grid(const FinishedLaunch& launch, const Workload& workload) {
  const device::Profile& profile = launch.target.profile;
  const uint64_t room =
      uint64_t{profile.multiprocessors} * device::occupancy(profile.architecture, workload.block).blocks;
  const double trips = std::ranges::max(workload.executions) / workload.warps();
  const auto growth = static_cast<uint64_t>(std::min<double>(trips, static_cast<double>(room) / workload.blocks));
  if (growth < 4) return {};
  Change change{workload, {Kind::kLowOccupancy}, 0.7};
  Workload& wider = change.workload;
  wider.blocks *= growth;
  for (double& executions : wider.executions) {
    if (executions >= workload.warps()) executions = std::max(executions, wider.warps());
  }
  wider.balance.heaviest_block /= growth;
  wider.balance.heaviest_warp /= growth;
  change.advice.evidence = fmt::format("the launch has {}, and {} holds {} at once on its {} multiprocessors",
                                       counted(launch.workload.blocks * launch.workload.block.threads, "thread"),
                                       profile.name, profile.resident_threads(), profile.multiprocessors);
  change.advice.change = fmt::format(
      "if the trips of the kernel's loop are independent, share them among {} times as many threads", growth);
  return change;
}

bool has_grid_stride_loop(const FinishedLaunch& launch) {
  const auto threads = static_cast<int64_t>(launch.config.grid.x) * launch.config.block.x;
  return launch.config.grid.volume() == launch.config.grid.x &&
         std::ranges::any_of(launch.workload.traffic, [&](const Traffic& traffic) {
           const auto& strides = traffic.strides;
           return traffic.is_global() && strides && strides->trip.value_or(0) != 0 && strides->x.value_or(0) != 0 &&
                  *strides->trip % (threads * *strides->x) == 0;
         });
}

// A grid-stride loop can take any grid, and threads that share nothing can take any block.
std::optional<Change> even_out(const FinishedLaunch& launch, const Workload& workload) {
  constexpr uint32_t kSmallBlock = 128;
  constexpr double kMostFill = 0.8;
  const uint64_t multiprocessors = launch.target.profile.multiprocessors;
  const uint64_t room = multiprocessors * device::occupancy(launch.target.profile.architecture, workload.block).blocks;
  const uint64_t round = workload.blocks > room ? room : multiprocessors, last = workload.blocks % round;
  if (workload.blocks >= kMostFill * device::round_up(workload.blocks, round) || launch.config.cooperative) return {};

  Change change{workload, {Kind::kTail}, kLeastGainOfBlocks};
  change.advice.evidence =
      workload.blocks < round
          ? fmt::format("the launch has only {} for {} multiprocessors", counted(workload.blocks, "block"),
                        multiprocessors)
          : fmt::format("{} blocks are dealt out {} at a time, so the last {} run while the rest of {} is idle",
                        workload.blocks, round, last, launch.target.profile.name);
  if (workload.blocks > round && has_grid_stride_loop(launch)) {
    Workload& even = change.workload;
    even.blocks -= last;
    for (uint64_t* count : {&even.balance.heaviest_block, &even.balance.heaviest_warp})
      scale_count(*count, 1.0 * workload.blocks / even.blocks);
    change.advice.change = fmt::format("launch {} blocks: the grid-stride loop covers the rest", even.blocks);
    return change;
  }
  const bool cooperates = workload.block.shared_bytes > 0 || launch.estimate.times[Limit::kBarrier] > 0;
  if (cooperates || workload.block.threads < 2 * kSmallBlock || workload.block.threads % kWarpSize != 0) return {};
  change.workload = regroup(launch, workload, kSmallBlock);
  change.advice.change = fmt::format("launch the same threads in blocks of {}, which spread more evenly", kSmallBlock);
  return change;
}

}  // namespace

void advise_on_shape(const FinishedLaunch& launch, Findings& findings) {
  std::optional<Workload> improved;
  double ns = launch.estimate.ns;
  for (auto* propose : {fill_warps, halve_shared_memory, enlarge_blocks, widen_grid, even_out}) {
    std::optional<Change> change = propose(launch, improved ? *improved : launch.workload);
    if (!change || device::occupancy(launch.target.profile.architecture, change->workload.block).blocks == 0) continue;
    const double gain_ns = ns - estimate(launch.target, change->workload).ns;
    if (!matters(launch, gain_ns, change->least_gain)) continue;
    change->advice.gain_ns = gain_ns;
    findings.push_back(to_finding(launch, std::move(change->advice)));
    improved = std::move(change->workload);
    ns -= gain_ns;
  }
}

}  // namespace warpwise::perf
