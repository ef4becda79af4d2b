// partial-warp, low-occupancy and small-blocks. Each starts from the launch as the one before would leave it, so their
// gains add up.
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

struct Change {
  Workload workload;
  Advice advice;
  double least_gain = 0;  // Of the launch's time, for advice that may not be possible to follow.
};

void scale(uint64_t& count, double factor) { count = std::llround(count * factor); }

// Fewer, fuller warps. Contiguous requests join up; scattered ones still touch the same sectors.
void pack(Traffic& traffic, double warps, const device::Architecture& architecture) {
  PassCounts<uint64_t>& passes = traffic.passes;
  const bool uniform = passes.bytes <= traffic.requests * traffic.width;
  scale(traffic.requests, warps);
  if (traffic.scattered_requests > 0 || traffic.is_atomic()) return;
  for (uint64_t* count : {&passes.lines, &passes.wavefronts, &passes.turns}) scale(*count, warps);
  if (uniform) scale(passes.bytes, warps);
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
  scale(to.block.shared_bytes, growth);
  const double warps = to.warps() / from.warps();
  for (double& executions : to.executions) executions *= warps;
  if (from.block.threads % kWarpSize != 0) {
    for (Traffic& traffic : to.traffic) pack(traffic, warps, launch.target.profile.architecture);
  }
  scale(to.balance.instructions, warps);
  scale(to.balance.heaviest_block, warps * growth);
  scale(to.balance.heaviest_warps, 1 / growth);
  return to;
}

std::optional<Change> fill_warps(const FinishedLaunch& launch, const Workload& workload) {
  const uint32_t threads = workload.block.threads, lanes = device::round_up(threads, kWarpSize);
  if (threads == lanes || workload.blocks == 1) return {};
  const bool splits_transactions =
      launch.target.profile.architecture.moves_half_warps() && threads % (kWarpSize / 2) != 0;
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
       .change = fmt::format("launch fewer blocks, of {} threads each", threads)}};
}

// As if a block needed half as much of what limits it.
std::optional<Change> free_resources(const FinishedLaunch& launch, const Workload& workload) {
  const device::Occupancy occupancy = device::occupancy(launch.target.profile.architecture, workload.block);
  const bool by_registers = occupancy.limited_by == device::Resource::kRegisters;
  if (occupancy.fraction > 0.5 || (!by_registers && occupancy.limited_by != device::Resource::kSharedMemory)) return {};
  Change change{workload, {Kind::kLowOccupancy}};
  device::BlockUse& use = change.workload.block;
  const std::string need = by_registers
                               ? fmt::format("{} registers a thread", use.registers)
                               : fmt::format("{} bytes of shared memory a block", launch.workload.block.shared_bytes);
  change.advice.evidence =
      fmt::format("at {}, a multiprocessor holds {}, {:.0f}% of its warps: too few to hide latency", need,
                  counted(occupancy.blocks, "block"), 100 * occupancy.fraction);
  if (by_registers) {
    use.registers /= 2;
    change.advice.change = fmt::format("keep fewer values live, or cap the registers with __launch_bounds__({}, {})",
                                       use.threads, 2 * occupancy.blocks);
  } else {
    use.shared_bytes /= 2;
    change.advice.change = "halve the block's shared memory, or let more threads share it";
  }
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

}  // namespace

void advise_on_shape(const FinishedLaunch& launch, Findings& findings) {
  std::optional<Workload> improved;
  double ns = launch.estimate.ns;
  for (auto* propose : {fill_warps, free_resources, enlarge_blocks, widen_grid}) {
    std::optional<Change> change = propose(launch, improved ? *improved : launch.workload);
    if (!change || device::occupancy(launch.target.profile.architecture, change->workload.block).blocks == 0) continue;
    const double gain_ns = ns - estimate(launch.target, change->workload).ns;
    if (!matters(launch, gain_ns) || gain_ns < change->least_gain * launch.estimate.ns) continue;
    change->advice.gain_ns = gain_ns;
    findings.push_back(to_finding(launch, std::move(change->advice)));
    improved = std::move(change->workload);
    ns -= gain_ns;
  }
}

}  // namespace warpwise::perf
