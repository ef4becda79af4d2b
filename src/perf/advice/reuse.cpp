// low-reuse and narrow-access: the steps that remain once accesses are coalesced and free of conflicts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "perf/advice/advice.hpp"
#include "report/text.hpp"

namespace warpwise::perf {
namespace {

using report::Kind;

// These changes are rewrites, and the model knows the result only roughly.
constexpr double kLeastGainOfRewrite = 0.15;
constexpr double kLeastRereads = 8;
constexpr uint32_t kResultsPerSide = 4, kMostRegistersToGrow = 48, kWidestAccess = 16;

bool is_plain_load(const FinishedLaunch& launch, const Traffic& traffic) {
  return traffic.site->facts.is(engine::Operation::kLoad) && traffic.site->order == engine::Order::kWeak &&
         !traffic.site->in_library() && !launch.target.code.sites[traffic.site->index].address_from_data;
}

bool computes_addresses(const FinishedLaunch& launch, const engine::Site& site) {
  return site.cost != engine::Cost::kMemory && !launch.target.code.sites[site.index].computes_on_data;
}

// How often a block asks for each sector of an allocation.
double global_rereads(const Workload& workload, const Traffic& of) {
  double sectors = 0, new_sectors = 0;
  for (const Traffic& traffic : workload.traffic) {
    if (!traffic.is_global() || !traffic.is_load() || traffic.allocation != of.allocation) continue;
    sectors += traffic.reuse.sectors;
    new_sectors += traffic.reuse.new_sectors;
  }
  return sectors / std::max(new_sectors, 1.0);
}

// How often a block's threads load each byte that they stored in a shared variable.
double shared_rereads(const Workload& workload, const Traffic& of) {
  double loaded = 0, stored = 0;
  for (const Traffic& traffic : workload.traffic) {
    if (traffic.is_shared() && traffic.variable == of.variable)
      (traffic.is_load() ? loaded : stored) += 1.0 * traffic.requests * traffic.width;
  }
  return stored > 0 ? loaded / stored : 0;
}

// The loads that fetch their data again and again.
struct Rereads {
  std::vector<size_t> loads;  // Indices into the workload's traffic.
  const Traffic* busiest = nullptr;
  double times = 0;  // Of the busiest.
  std::set<std::string> operands;

  std::string evidence(std::string_view from) const {
    const std::string data = operands.empty() ? "its data" : fmt::format("{}", fmt::join(operands, " and "));
    return fmt::format("a block loads {} from {} about {:.0f} times over, and does little with each value", data, from,
                       times);
  }
};

Rereads find_rereads(const FinishedLaunch& launch, engine::Space space) {
  const Workload& workload = launch.workload;
  Rereads found;
  std::map<uint64_t, double> known;
  for (size_t index = 0; index < workload.traffic.size(); ++index) {
    const Traffic& traffic = workload.traffic[index];
    if (traffic.space != space || !is_plain_load(launch, traffic)) continue;
    const auto [times, is_new] = known.try_emplace(traffic.is_shared() ? traffic.variable : traffic.allocation);
    if (is_new) times->second = (traffic.is_shared() ? shared_rereads : global_rereads)(workload, traffic);
    if (times->second < kLeastRereads) continue;
    found.loads.push_back(index);
    if (const std::string name = is_new ? operand_of(launch, traffic) : ""; !name.empty()) found.operands.insert(name);
    if (found.busiest != nullptr && traffic.passes.wavefronts <= found.busiest->passes.wavefronts) continue;
    found.busiest = &traffic;
    found.times = times->second;
  }
  return found;
}

// L1 is as fast as shared memory, but only there does ptxas merge the loads of a row that a warp walks together.
bool walks_together(const Traffic& traffic) {
  const auto& strides = traffic.strides;
  return strides && strides->x == 0 && strides->trip && std::abs(*strides->trip) <= 16 * traffic.width &&
         traffic.width < kWidestAccess;
}

std::optional<Advice> stage_in_tiles(const FinishedLaunch& launch, const Rereads& rereads) {
  const auto is_row = [&](size_t index) { return walks_together(launch.workload.traffic[index]); };
  if (launch.config.block.y == 1 || std::ranges::none_of(rereads.loads, is_row)) return {};
  Workload tiled = launch.workload;
  std::set<uint32_t> loops;
  for (const size_t index : rereads.loads) {
    Traffic shared = tiled.traffic[index];
    shared.space = engine::Space::kShared;
    if (walks_together(shared))
      shared.passes.wavefronts = shared.requests * shared.width * least_wavefronts(kWidestAccess, true) / kWidestAccess;
    Traffic& global = tiled.traffic[index];
    const double rest = 1 / global_rereads(launch.workload, global);
    scale(global, rest);
    global.reuse = {};
    tiled.traffic.push_back(shared);
    loops.insert(shared.site->basic_block);
  }
  std::ranges::stable_sort(tiled.traffic, {}, [](const Traffic& traffic) { return traffic.site->index; });
  // In a tile, addresses are constants, and a warp waits for global memory once for all its trips.
  const uint32_t side = launch.config.block.x;
  MachineCode code = rewrite(launch, [&](const engine::Site& site, const Work& work) {
    return computes_addresses(launch, site) && loops.contains(site.basic_block) ? work.times(1.0 / kResultsPerSide)
                                                                                : work;
  });
  for (Wait& wait : code.waits)
    wait.times /= loops.contains(launch.target.kernel.sites[wait.sites.front()].basic_block) ? kResultsPerSide : 1;
  return Advice{Kind::kLowReuse, rereads.busiest->site->index, gain_of(launch, tiled, &code),
                rereads.evidence("global memory"),
                fmt::format("let the block copy a {0} x {0} tile of each operand into shared memory, wait at "
                            "`__syncthreads()`, and compute from the tiles",
                            side)};
}

std::optional<Advice> keep_in_registers(const FinishedLaunch& launch, const Rereads& rereads) {
  if (rereads.loads.empty()) return {};
  const Workload& workload = launch.workload;
  // Operands that are shared along both sides of the block need a square of results.
  const auto shared_along = [&](auto side) {
    return std::ranges::any_of(rereads.loads, [&](size_t index) {
      const auto& strides = workload.traffic[index].strides;
      return strides && *strides.*side == 0;
    });
  };
  const bool is_square = shared_along(&Strides::x) && shared_along(&Strides::y);
  const double warps_left = workload.warps() / (is_square ? kResultsPerSide * kResultsPerSide : kResultsPerSide);
  if (workload.block.registers > kMostRegistersToGrow || warps_left < 3 * launch.target.profile.multiprocessors)
    return {};

  Workload changed = workload;
  std::set<uint32_t> sites, blocks;
  for (const size_t index : rereads.loads) {
    Traffic& traffic = changed.traffic[index];
    scale(traffic, 1.0 / kResultsPerSide);
    traffic.reuse.sectors = std::max(traffic.reuse.sectors / kResultsPerSide, traffic.reuse.new_sectors);
    sites.insert(traffic.site->index);
    if (traffic.is_global()) blocks.insert(traffic.site->basic_block);
  }
  const MachineCode code = rewrite(launch, [&](const engine::Site& site, const Work& work) {
    return sites.contains(site.index) || (blocks.contains(site.basic_block) && computes_addresses(launch, site))
               ? work.times(1.0 / kResultsPerSide)
               : work;
  });
  return Advice{Kind::kLowReuse, rereads.busiest->site->index, gain_of(launch, changed, &code),
                rereads.evidence(rereads.busiest->is_shared() ? "shared memory" : "L1"),
                fmt::format("let each thread compute {} results that use the same values, so that one load into a "
                            "register serves {} of them",
                            is_square ? fmt::format("{0} x {0}", kResultsPerSide) : std::to_string(kResultsPerSide),
                            kResultsPerSide)};
}

// Whether each lane takes the element after its neighbour's, and no thread takes it again.
bool streams(const Workload& workload, const Traffic& traffic) {
  return traffic.is_global() && !traffic.is_atomic() && traffic.scattered_requests == 0 && traffic.strides &&
         traffic.strides->x == traffic.width && global_rereads(workload, traffic) < 1.5;
}

std::optional<Advice> widen_accesses(const FinishedLaunch& launch) {
  const Workload& workload = launch.workload;
  const Traffic* widest = nullptr;
  for (const Traffic& traffic : workload.traffic) {
    if (traffic.passes.bytes == traffic.requests * traffic.width && traffic.is_load())
      continue;  // One value for the warp.
    if (!streams(workload, traffic)) return {};
    if (widest == nullptr || traffic.width > widest->width) widest = &traffic;
  }
  if (widest == nullptr || widest->width > kWordBytes || launch.estimate.times[Limit::kBarrier] > 0) return {};
  const uint32_t count = kWidestAccess / widest->width;
  const bool loops = widest->requests > 1.5 * workload.warps();
  if (loops ? widest->requests < count * workload.warps()
            : workload.blocks / count < launch.target.profile.multiprocessors)
    return {};

  Workload wide = workload;
  for (double& executions : wide.executions) executions /= count;
  if (!loops) wide.blocks = device::divide_up(wide.blocks, count);
  for (uint64_t* instructions : {&wide.balance.heaviest_block, &wide.balance.heaviest_warp})
    *instructions /= loops ? count : 1;
  wide.balance.instructions /= count;
  wide.balance.heaviest_warps /= count;
  for (Traffic& traffic : wide.traffic) {
    traffic.requests /= count;
    if (!streams(workload, traffic)) continue;
    traffic.width *= count;
    traffic.passes.lines = traffic.passes.wavefronts = std::max(traffic.requests, traffic.passes.bytes / kLineBytes);
  }
  // The work on indices is done once for all elements, and that on the data for each.
  const MachineCode code = rewrite(launch, [&](const engine::Site& site, const Work& work) {
    const bool is_in_inner_loop = workload.executions[site.basic_block] > 1.5 * widest->requests;
    if (!launch.target.code.sites[site.index].computes_on_data && !is_in_inner_loop &&
        site.cost != engine::Cost::kIntegerDivide)
      return work;
    Work each = work.times(count);
    if (!is_in_inner_loop) each.cycles = std::max(work.cycles, 2 * each.instructions);
    return each;
  });
  const std::string operand = operand_of(launch, *widest);
  return Advice{
      Kind::kNarrowAccess, widest->site->index, gain_of(launch, wide, &code),
      fmt::format("each thread moves only {}{} at a time, where one instruction could move {}",
                  report::counted(widest->width, "byte"), operand.empty() ? "" : " of " + operand, kWidestAccess),
      fmt::format(
          "let each thread take {} neighbouring elements as one `{}`{}; the arrays must be aligned to {} bytes", count,
          widest->site->facts.type.kind == ptx::Type::Class::kFloat && widest->width == kWordBytes ? "float4" : "uint4",
          loops ? "" : fmt::format(", in 1/{} of the blocks", count), kWidestAccess)};
}

}  // namespace

void advise_on_reuse(const FinishedLaunch& launch, Findings& findings) {
  if (launch.target.profile.architecture.major < 7 || launch.target.kernel.module->debug) return;
  const Rereads global = find_rereads(launch, engine::Space::kGlobal);
  if (offer(launch, stage_in_tiles(launch, global), findings, kLeastGainOfRewrite)) return;
  if (offer(launch, keep_in_registers(launch, find_rereads(launch, engine::Space::kShared)), findings,
            kLeastGainOfRewrite))
    return;
  if (offer(launch, keep_in_registers(launch, global), findings, kLeastGainOfRewrite)) return;
  // Nearly any simple kernel could be widened, which is not worth it for less than half the cost of a launch.
  offer(launch, widen_accesses(launch), findings,
        std::max(kLeastGainOfRewrite, launch.target.profile.speed.launch_ns / 2 / launch.estimate.ns));
}

}  // namespace warpwise::perf
