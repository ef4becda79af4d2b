// spill, and low-occupancy where registers are the cause. A change of launch bounds is advised only after compiling it.
#include <fmt/core.h>

#include <algorithm>

#include "perf/advice/advice.hpp"
#include "perf/code/recompiler.hpp"
#include "report/text.hpp"

namespace warpwise::perf {
namespace {

using report::counted;
using report::Kind;

constexpr uint32_t kLargestArrayInRegisters = 256;  // Bytes.
constexpr double kLeastGainOfBounds = 0.1;

double gain_of(const FinishedLaunch& launch, const Recompiler::Result& trial) {
  const Target target{launch.target.profile, launch.target.kernel, trial.code};
  device::BlockUse block = launch.workload.block;
  block.registers = trial.registers;
  return gain_of(launch, make_workload(target, launch.workload.blocks, block, launch.tallies, launch.observations),
                 &trial.code);
}

const Recompiler::Result* try_bounds(const FinishedLaunch& launch, uint32_t blocks) {
  if (launch.recompiler == nullptr || !launch.target.code.is_compiled) return nullptr;
  return launch.recompiler->under_bounds(launch.workload.block.threads, blocks, launch.target.profile);
}

const Traffic& busiest_local(const Workload& workload) {
  return *std::ranges::max_element(workload.traffic, {},
                                   [](const Traffic& of) { return of.is_local() ? of.passes.sectors : 0; });
}

double local_words_per_thread(const Workload& workload) {
  double bytes = 0;
  for (const Traffic& traffic : workload.traffic) bytes += traffic.is_local() ? traffic.passes.bytes : 0;
  return bytes / kWordBytes / workload.blocks / workload.block.threads;
}

Workload without_local_memory(Workload workload) {
  std::erase_if(workload.traffic, [](const Traffic& traffic) { return traffic.is_local(); });
  return workload;
}

// Only a limit that the user set can be lifted. Where the card's own limit binds, the kernel itself must change.
std::optional<Advice> advise_on_spilled_registers(const FinishedLaunch& launch) {
  const Workload& workload = launch.workload;
  const uint32_t threads = workload.block.threads;
  Advice advice{Kind::kSpill, busiest_local(workload).site->index, gain_of(launch, without_local_memory(workload)),
                fmt::format("at {} registers, the compiler keeps some of a thread's values in local memory, and moves "
                            "{:.0f} words for each thread",
                            workload.block.registers, local_words_per_thread(workload))};
  if (!matters(launch, advice.gain_ns)) return {};
  // Asked for one block, ptxas takes all the registers that it can use.
  for (const uint32_t blocks : {0, 1}) {
    const Recompiler::Result* trial = try_bounds(launch, blocks);
    if (trial == nullptr || trial->code.local_bytes >= launch.target.code.local_bytes) continue;
    advice.gain_ns = gain_of(launch, *trial);
    advice.change = fmt::format(
        "allow it more registers: with `__launch_bounds__({}{})` and no other limit, it compiles to {} and spills {}",
        threads, blocks > 0 ? ", 1" : "", trial->registers, trial->code.spills.empty() ? "nothing" : "less");
    return advice;
  }
  advice.change = "keep fewer values live in each thread: give it a smaller tile, or unroll its loops less";
  return advice;
}

std::optional<Advice> advise_on_local_array(const FinishedLaunch& launch) {
  const Workload& workload = launch.workload;
  const Traffic& busiest = busiest_local(workload);
  const uint32_t bytes = launch.target.code.local_bytes;
  if (busiest.site->in_library() || !busiest.site->has_user_line || launch.target.kernel.module->debug) return {};
  Advice advice{Kind::kSpill, busiest.site->index, 0,
                fmt::format("an index that is only known at run time keeps {} of each thread in local memory, and it "
                            "moves {:.0f} words there",
                            counted(bytes, "byte"), local_words_per_thread(workload))};
  const bool lanes_agree = std::ranges::none_of(workload.traffic, [&](const Traffic& traffic) {
    return traffic.is_local() && (traffic.passes.lines > traffic.passes.wavefronts ||
                                  launch.target.code.sites[traffic.site->index].address_from_data);
  });
  if (lanes_agree && bytes <= kLargestArrayInRegisters) {
    Workload changed = without_local_memory(workload);
    changed.block.registers += bytes / kWordBytes;
    advice.gain_ns = gain_of(launch, changed);
    advice.change =
        "give the loops over the array fixed bounds and `#pragma unroll`, so that every index is a constant and it can "
        "live in registers";
    return advice;
  }
  Workload changed = workload;
  changed.block.shared_bytes += uint64_t{bytes} * workload.block.threads;
  if (changed.block.shared_bytes > launch.target.profile.architecture.shared_bytes_per_block) return {};
  for (Traffic& traffic : changed.traffic) traffic.space = traffic.is_local() ? engine::Space::kShared : traffic.space;
  advice.gain_ns = gain_of(launch, changed);
  advice.change = "keep the array in shared memory, with a column for each thread: `table[index][threadIdx.x]`";
  return advice;
}

std::optional<Advice> advise_on_bounds(const FinishedLaunch& launch) {
  const device::Architecture& architecture = launch.target.profile.architecture;
  const device::Occupancy& occupancy = launch.estimate.placement.occupancy;
  if (occupancy.fraction > 0.5 || occupancy.limited_by != device::Resource::kRegisters) return {};
  const device::BlockUse& use = launch.workload.block;
  for (const uint32_t blocks : {2 * occupancy.blocks, occupancy.blocks + 1}) {
    Workload hoped = launch.workload;
    while (hoped.block.registers > 0 && device::occupancy(architecture, hoped.block).blocks < blocks)
      --hoped.block.registers;
    if (hoped.block.registers == 0 || !matters(launch, gain_of(launch, hoped), kLeastGainOfBounds)) continue;
    const Recompiler::Result* trial = try_bounds(launch, blocks);
    if (trial == nullptr || trial->code.local_bytes > launch.target.code.local_bytes) continue;
    if (const double gain_ns = gain_of(launch, *trial); matters(launch, gain_ns, kLeastGainOfBounds)) {
      return Advice{
          Kind::kLowOccupancy, std::nullopt, gain_ns,
          fmt::format(
              "at {} registers a thread, a multiprocessor holds {}, {:.0f}% of its warps: too few to hide latency",
              use.registers, counted(occupancy.blocks, "block"), 100 * occupancy.fraction),
          fmt::format("cap the registers with `__launch_bounds__({}, {})`: it then compiles to {} without spilling",
                      use.threads, blocks, trial->registers)};
    }
  }
  return {};
}

}  // namespace

void advise_on_registers(const FinishedLaunch& launch, Findings& findings) {
  if (std::ranges::none_of(launch.workload.traffic, &Traffic::is_local)) {
    offer(launch, advise_on_bounds(launch), findings);
    return;
  }
  const bool asked_for =
      busiest_local(launch.workload).site->facts.has(engine::Modifier::kLocal) || launch.target.code.spills.empty();
  offer(launch, asked_for ? advise_on_local_array(launch) : advise_on_spilled_registers(launch), findings);
}

}  // namespace warpwise::perf
