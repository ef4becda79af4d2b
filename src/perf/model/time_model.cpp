// A launch takes the launch cost, plus about the longest of its resources' times. Resources never overlap perfectly,
// so the times are combined by a 4-norm: two equal ones take 19% longer than either, and one at half the other adds 2%.
//
// Latency counts as one more resource: the waves of blocks, times the life of a block that never waits for a unit.
#include "perf/model/time_model.hpp"

#include <algorithm>
#include <cmath>

#include "perf/model/caches.hpp"

namespace warpwise::perf {
namespace {

using device::PerUnit;

constexpr double kAtomicUnitBytes = 512;  // L2 gives each run of this many bytes to one of its atomic units.
constexpr double kReplayCycles = 2;       // What each further wavefront adds to a request's latency.

constexpr std::pair<double PerUnit::*, Limit> kUnitLimits[] = {
    {&PerUnit::integer, Limit::kInteger}, {&PerUnit::single, Limit::kSingle},
    {&PerUnit::special, Limit::kSpecial}, {&PerUnit::double_precision, Limit::kDouble},
    {&PerUnit::matrix, Limit::kMatrix},   {&PerUnit::shuffle, Limit::kShared},
    {&PerUnit::shared, Limit::kShared},   {&PerUnit::constant, Limit::kConstant},
    {&PerUnit::texture, Limit::kTexture}, {&PerUnit::barrier, Limit::kBarrier},
    {&PerUnit::branch, Limit::kBranch},
};

Limit limit_at(size_t index) { return static_cast<Limit>(index); }
double fourth_power(double value) { return value * value * value * value; }
double fourth_root(double value) { return std::sqrt(std::sqrt(value)); }

double norm(std::initializer_list<double> times) {
  double sum = 0;
  for (const double time : times) sum += fourth_power(time);
  return fourth_root(sum);
}

Limit longest(const Times& times, Limit first, Limit last) {
  Limit longest = first;
  for (auto index = static_cast<size_t>(first); index <= static_cast<size_t>(last); ++index) {
    if (times[limit_at(index)] > times[longest]) longest = limit_at(index);
  }
  return longest;
}

double multiprocessor_ns(const Times& times) {
  return norm({times[longest(times, Limit::kIssue, Limit::kBranch)], times[Limit::kShared] + times[Limit::kL1],
               times[Limit::kConstant], times[Limit::kTexture]});
}

Placement place(const device::Profile& profile, const Workload& workload) {
  Placement placement{device::occupancy(profile.architecture, workload.block)};
  const double blocks = workload.blocks, most_blocks = std::ceil(blocks / profile.multiprocessors);
  placement.multiprocessors = std::min<double>(blocks, profile.multiprocessors);
  placement.blocks_per_multiprocessor = std::min<double>(most_blocks, std::max(placement.occupancy.blocks, 1U));
  placement.waves = std::ceil(most_blocks / placement.blocks_per_multiprocessor);
  // The multiprocessor with the heaviest block gets average ones beside it.
  const Balance& balance = workload.balance;
  const double heaviest = static_cast<double>(balance.heaviest_block) / std::max<uint64_t>(balance.instructions, 1);
  placement.busiest_share = std::min(1.0, std::max(heaviest, 1 / blocks) + (most_blocks - 1) / blocks);
  return placement;
}

class Model {
 public:
  Model(const Target& target, const Workload& workload)
      : target_(target),
        workload_(workload),
        speed_(target.profile.speed),
        placement_(place(target.profile, workload)),
        caches_(target.profile, workload, placement_),
        cycle_ns_(1 / target.profile.clock_ghz()),
        busy_cycle_ns_(cycle_ns_ * placement_.busiest_share) {}

  Estimate estimate() const {
    Estimate result{.placement = placement_, .footprint_bytes = caches_.footprint_bytes()};
    Times& times = result.times;
    const double path_ns = add_instructions(times) + add_accesses(times);
    times[Limit::kBlockStart] = workload_.blocks * speed_.block_start_ns;
    times[Limit::kLatency] = latency_ns(path_ns / workload_.warps(), times);
    times[Limit::kLaunch] = speed_.launch_ns;

    // No resource is busy while the first loads are under way.
    const double start_ns = std::min(path_ns / workload_.warps(), speed_.l2_latency_ns);
    const double busy_ns =
        norm({multiprocessor_ns(times), times[Limit::kL2Load], times[Limit::kL2Store], times[Limit::kMemory],
              times[Limit::kAtomic], times[Limit::kBlockStart], std::max(0.0, times[Limit::kLatency] - start_ns)});
    result.ns = speed_.launch_ns + start_ns + busy_ns;
    result.limited_by =
        start_ns + busy_ns < speed_.launch_ns ? Limit::kLaunch : longest(times, Limit::kIssue, Limit::kLatency);
    return result;
  }

  std::vector<Times> times_by_site() const {
    std::vector<Times> sites(target_.kernel.sites.size());
    for (const engine::Site& site : target_.kernel.sites) {
      const InstructionCost& cost = target_.code.sites[site.index].cost;
      const double executions = workload_.executions[site.basic_block];
      add_passes(cost.instructions, cost.passes, executions, sites[site.index]);
      sites[site.index][Limit::kLatency] = executions * chain_cycles(cost, speed_) * cycle_ns_;
    }
    for (const Traffic& traffic : workload_.traffic) {
      Times& times = sites[traffic.site->index];
      const Waits waits = add_access(traffic, times);
      times[Limit::kLatency] += waits.replay_ns + miss_ns(waits, traffic.requests);
    }
    return sites;
  }

 private:
  struct Waits {
    double replay_ns = 0, l2_requests = 0, memory_requests = 0;
  };

  void add_passes(double instructions, const PerUnit& passes, double executions, Times& times) const {
    const double scale = executions * busy_cycle_ns_;
    times[Limit::kIssue] += scale * instructions * speed_.issue_cycles;
    for (const auto& [unit, limit] : kUnitLimits) times[limit] += scale * passes.*unit * speed_.busy.*unit;
  }

  // This and add_accesses return their part of all warps' paths laid end to end.
  double add_instructions(Times& times) const {
    double path_ns = 0;
    for (size_t index = 0; index < workload_.executions.size(); ++index) {
      const double executions = workload_.executions[index];
      if (executions == 0) continue;
      const MachineBlock& block = target_.code.blocks[index];
      add_passes(block.instructions, block.passes, executions, times);
      const Stretch& stretch = target_.schedule[index];
      path_ns += executions * (stretch.cycles * cycle_ns_ + stretch.waits * speed_.l1_latency_ns);
    }
    return path_ns;
  }

  // The loads of a stretch miss side by side, so it cannot wait more often than its longest chain has loads.
  double add_accesses(Times& times) const {
    const auto stretch_of = [&](const Traffic& traffic) {
      return target_.code.blocks[traffic.site->basic_block].stretch;
    };
    double path_ns = 0;
    for (auto traffic = workload_.traffic.begin(); traffic != workload_.traffic.end();) {
      const uint32_t stretch = stretch_of(*traffic);
      Waits all;
      for (; traffic != workload_.traffic.end() && stretch_of(*traffic) == stretch; ++traffic) {
        const Waits waits = add_access(*traffic, times);
        path_ns += waits.replay_ns;
        all.l2_requests += waits.l2_requests;
        all.memory_requests += waits.memory_requests;
      }
      path_ns += miss_ns(all, workload_.executions[stretch] * target_.schedule[stretch].waits);
    }
    return path_ns;
  }

  double miss_ns(const Waits& waits, double most) const {
    return std::min(waits.l2_requests, most) * (speed_.l2_latency_ns - speed_.l1_latency_ns) +
           std::min(waits.memory_requests, most) * (speed_.memory_latency_ns - speed_.l2_latency_ns);
  }

  Waits add_access(const Traffic& traffic, Times& times) const {
    const MachineSite& machine = target_.code.sites[traffic.site->index];
    const PassCounts<uint64_t>& passes = traffic.passes;
    if (traffic.space == engine::Space::kConst) {
      const double replay_cycles =
          std::max(0.0, static_cast<double>(passes.turns) - traffic.requests) * speed_.busy.constant;
      times[Limit::kConstant] += replay_cycles * busy_cycle_ns_;
      return {replay_cycles * cycle_ns_};
    }
    // Warps that skip a predicated access usually wait at a barrier for those that make it.
    const double replays = std::max(0.0, passes.wavefronts / std::max<double>(traffic.requests, 1) - 1);
    const double waiters =
        std::max<double>(traffic.requests, traffic.is_shared() ? workload_.executions[traffic.site->basic_block] : 0);
    Waits waits{waiters * replays * kReplayCycles * cycle_ns_};
    if (traffic.is_shared()) {
      times[Limit::kShared] += passes.wavefronts * machine.wavefront_scale * speed_.busy.shared * busy_cycle_ns_;
      return waits;
    }
    const Misses misses = caches_.misses(traffic);
    if (target_.profile.l2_bytes > 0) add_caches(traffic, misses, times);
    if (traffic.is_atomic()) add_atomics(traffic, machine, times);
    times[Limit::kMemory] += std::max(misses.memory_bytes / speed_.memory_bytes_per_ns,
                                      misses.memory_bursts / speed_.memory_scattered_per_ns);
    if (machine.result_used) {
      waits.l2_requests = misses.l2_requests;
      waits.memory_requests = misses.memory_requests;
    }
    return waits;
  }

  void add_caches(const Traffic& traffic, const Misses& misses, Times& times) const {
    const PassCounts<uint64_t>& passes = traffic.passes;
    const double bytes = misses.l2_share * passes.sectors * kSectorBytes, lines = misses.l2_share * passes.lines;
    const double delivery_cycles = traffic.requests * traffic.width / 8.0;  // Wide values return at 8 bytes a lane.
    const double l1_cycles =
        std::max({passes.wavefronts * speed_.busy.shared, passes.lines * speed_.l1_line_cycles, delivery_cycles});
    times[Limit::kL1] +=
        std::max(l1_cycles * busy_cycle_ns_, bytes * placement_.busiest_share / speed_.multiprocessor_bytes_per_ns);
    if (traffic.is_load()) {
      times[Limit::kL2Load] += std::max(bytes / speed_.l2_bytes_per_ns, lines / speed_.l2_lines_per_ns);
    } else if (!traffic.is_atomic()) {
      const double partial_lines = std::max(0.0, lines - static_cast<double>(passes.bytes) / kLineBytes);
      const double partial_line_ns = 1 / speed_.l2_store_lines_per_ns - kSectorBytes / speed_.l2_store_bytes_per_ns;
      times[Limit::kL2Store] += bytes / speed_.l2_store_bytes_per_ns + partial_lines * partial_line_ns;
    }
  }

  void add_atomics(const Traffic& traffic, const MachineSite& machine, Times& times) const {
    const bool is_float = traffic.site->facts.type.kind == ptx::Type::Class::kFloat;
    const double turns = machine.uniform_address && !is_float ? traffic.requests : traffic.passes.turns;
    const double range = range_bytes(traffic);
    const double turn_ns = is_float && range <= kSectorBytes ? speed_.float_atomic_ns : speed_.atomic_ns;
    times[Limit::kAtomic] +=
        turns * std::max(turn_ns / std::ceil(range / kAtomicUnitBytes), 1 / speed_.atomic_sectors_per_ns);
  }

  // A block lives as long as its longest warp. Barriers keep its warps in one phase, so that they also wait for each
  // other's turns at the units.
  double latency_ns(double mean_path_ns, const Times& times) const {
    const Balance& balance = workload_.balance;
    const double instructions = std::max<double>(balance.instructions, 1);
    const double instruction_ns = mean_path_ns * workload_.warps() / instructions;
    const double in_step_ns =
        times[Limit::kBarrier] > 0 ? multiprocessor_ns(times) / placement_.busiest_share / workload_.blocks : 0;
    const double life_ns =
        std::max(mean_path_ns, instruction_ns * balance.heaviest_warps / workload_.blocks) + in_step_ns;
    return std::max(placement_.waves * (life_ns + speed_.block_turn_ns) - speed_.block_turn_ns,
                    instruction_ns * balance.heaviest_warp);
  }

  const Target& target_;
  const Workload& workload_;
  const device::Speed& speed_;
  const Placement placement_;
  const CacheModel caches_;
  const double cycle_ns_;
  const double busy_cycle_ns_;  // What one cycle of work, anywhere in the launch, adds to the busiest multiprocessor.
};

}  // namespace

std::string_view name(Limit limit) {
  constexpr std::array<std::string_view, kLimitCount> kNames = {
      "issue",    "issue",    "issue",         "double-precision", "special-functions", "tensor-cores",
      "barriers", "issue",    "shared-memory", "l1-cache",         "constant-cache",    "textures",
      "l2-cache", "l2-cache", "memory",        "atomics",          "block-start",       "latency",
      "launch"};
  return kNames[static_cast<size_t>(limit)];
}

Estimate estimate(const Target& target, const Workload& workload) { return Model(target, workload).estimate(); }

// A resource weighs what it adds to the norm, and shares that among the sites by their use of it.
std::vector<double> time_shares(const Target& target, const Workload& workload) {
  const Model model(target, workload);
  const Times whole = model.estimate().times;
  const std::vector<Times> sites = model.times_by_site();
  std::vector<double> shares(sites.size());
  double total_weight = 0;
  for (size_t index = 0; index < kLimitCount; ++index) {
    const Limit limit = limit_at(index);
    double use = 0;
    for (const Times& site : sites) use += site[limit];
    if (use == 0) continue;
    const double weight = fourth_power(whole[limit]);
    total_weight += weight;
    for (size_t site = 0; site < sites.size(); ++site) shares[site] += weight * sites[site][limit] / use;
  }
  for (double& share : shares) share = total_weight > 0 ? share / total_weight : 0;
  return shares;
}

}  // namespace warpwise::perf
