#include "perf/reason.hpp"

#include <fmt/core.h>

#include "perf/model/pipeline.hpp"
#include "report/text.hpp"

namespace warpwise::perf {
namespace {

using report::counted;
using report::format_duration;

PassCounts<uint64_t> passes_in(const FinishedLaunch& launch, engine::Space space) {
  PassCounts<uint64_t> passes;
  for (const Traffic& traffic : launch.workload.traffic) {
    if (traffic.space == space) passes.add(traffic.passes);
  }
  return passes;
}

std::string megabytes(double bytes) { return fmt::format("{:.{}f} MB", bytes / 1e6, bytes < 1e7 ? 2 : 0); }

std::string explain_memory(const FinishedLaunch& launch) {
  const device::Profile& profile = launch.target.profile;
  if (!profile.architecture.moves_half_warps()) {
    return fmt::format("its {} of data do not all stay in L2, and memory moves at most {:.0f} GB/s",
                       megabytes(launch.estimate.footprint_bytes), profile.speed.memory_bytes_per_ns);
  }
  const auto passes = passes_in(launch, engine::Space::kGlobal);
  return fmt::format(
      "memory serves a half-warp at a time, here in {} of {} in all; blocks of 16 threads fill a half-warp "
      "and so cost what blocks of 32 do, while smaller blocks need several times as many",
      counted(passes.sectors, "transaction"), megabytes(passes.memory_bytes));
}

std::string explain_issue(const FinishedLaunch& launch) {
  uint64_t lanes = 0, executions = 0;
  for (size_t block = 0; block < launch.tallies.size(); ++block) {
    lanes += launch.tallies[block].lanes * launch.target.kernel.basic_blocks[block].site_count;
    executions += launch.tallies[block].executions * launch.target.kernel.basic_blocks[block].site_count;
  }
  return fmt::format("its warps issue {}, and each costs the same whether 1 lane is busy or 32 (here {:.1f})",
                     counted(executions, "instruction"), static_cast<double>(lanes) / executions);
}

std::string explain_latency(const FinishedLaunch& launch) {
  const Placement& placement = launch.estimate.placement;
  if (is_pipelined(launch.workload) &&
      pipeline_times(launch.target, launch.workload, placement).ring_ns >= launch.estimate.times[Limit::kLatency])
    return "each stage is filled again only once it has been used, and there are too few stages to hide the copies";
  const auto warps = static_cast<uint64_t>(placement.blocks_per_multiprocessor) * launch.workload.warps_per_block();
  return fmt::format("each step waits for the one before, and with {} on each of {} there is too little else to do",
                     counted(warps, "warp"),
                     counted(static_cast<uint64_t>(placement.multiprocessors), "multiprocessor"));
}

}  // namespace

std::string reason_for(const FinishedLaunch& launch) {
  const device::Speed& speed = launch.target.profile.speed;
  const device::Architecture& architecture = launch.target.profile.architecture;
  const auto global = passes_in(launch, engine::Space::kGlobal);
  switch (launch.estimate.limited_by) {
    case Limit::kLaunch:
      return fmt::format("any launch costs {}, and this one's work adds only {}", format_duration(speed.launch_ns),
                         format_duration(launch.estimate.ns - speed.launch_ns));
    case Limit::kBlockStart:
      return fmt::format("the device starts at most one block every {:.2f} ns, and there are {}", speed.block_start_ns,
                         launch.workload.blocks);
    case Limit::kIssue:
    case Limit::kInteger:
    case Limit::kSingle:
    case Limit::kMultiply:
    case Limit::kBranch:
      return explain_issue(launch);
    case Limit::kDouble:
      return fmt::format("arithmetic on doubles runs at 1/{} of the speed of floats, and conversions of them at 1/{}",
                         architecture.cores_per_multiprocessor / architecture.doubles_per_cycle,
                         architecture.cores_per_multiprocessor / architecture.wide_conversions_per_cycle);
    case Limit::kSpecial:
      return fmt::format(
          "divisions, roots, exponentials, sines and conversions share a unit with 1/{:.0f} of the speed of "
          "float arithmetic",
          speed.busy.special / speed.busy.single);
    case Limit::kMatrix:
      return launch.target.profile.tensor_products_per_cycle > 0
                 ? "the tensor cores are busy with its matrix products"
                 : "this card has no tensor cores, so its matrix products are counted as if the float units did them";
    case Limit::kBarrier:
      return "its warps do little between one barrier and the next";
    case Limit::kShared:
      if (!launch.workload.products.empty())
        return "each wgmma reads its factors from shared memory, and a wider one reads less for each product";
      return fmt::format("shared memory serves one wavefront or shuffle at a time, and it needs {}",
                         counted(passes_in(launch, engine::Space::kShared).wavefronts, "wavefront"));
    case Limit::kL1:
      return fmt::format("L1 delivers at most 128 bytes at a time, and its requests need {}",
                         counted(global.wavefronts, "such turn"));
    case Limit::kConstant:
      return "the constant cache serves one address at a time";
    case Limit::kTexture:
      return "the texture units are busy with its fetches";
    case Limit::kL2Load:
    case Limit::kL2Store:
      return fmt::format("its requests touch {}, and every store and every load that misses L1 goes through L2",
                         counted(global.sectors + passes_in(launch, engine::Space::kLocal).sectors, "sector"));
    case Limit::kMemory:
      return explain_memory(launch);
    case Limit::kAtomic:
      return "atomics on one address, or on neighbouring ones, take turns in L2";
    case Limit::kLatency:
      return explain_latency(launch);
  }
  return {};
}

}  // namespace warpwise::perf
