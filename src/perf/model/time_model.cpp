// A launch takes the launch cost, plus about the longest of its resources' times. Resources never overlap perfectly,
// so the times are combined by norms: with an exponent of 4, two equal ones take 19% longer than either, and one at
// half the other adds 2%.
//
// Latency counts as one more resource: the waves of blocks, times the life of a block that never waits for a unit.
// Warps that move in step cannot hide their waits behind each other's work, so that part of the work is added to it.
#include "perf/model/time_model.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "perf/code/instruction_cost.hpp"
#include "perf/model/caches.hpp"
#include "perf/model/fitted.hpp"
#include "perf/model/norm.hpp"
#include "perf/model/pipeline.hpp"

namespace warpwise::perf {
namespace {

using device::PerUnit;

constexpr double kSliceBytes = 512;  // L2 gives each run of this many bytes to one of its parts.
constexpr double kConstantCacheBytes = 2048;

constexpr std::pair<double PerUnit::*, Limit> kUnitLimits[] = {
    {&PerUnit::integer, Limit::kInteger},        {&PerUnit::single, Limit::kSingle},
    {&PerUnit::special, Limit::kSpecial},        {&PerUnit::double_precision, Limit::kDouble},
    {&PerUnit::matrix, Limit::kMatrix},          {&PerUnit::shuffle, Limit::kShared},
    {&PerUnit::shared, Limit::kShared},          {&PerUnit::constant, Limit::kConstant},
    {&PerUnit::texture, Limit::kTexture},        {&PerUnit::barrier, Limit::kBarrier},
    {&PerUnit::branch, Limit::kBranch},          {&PerUnit::multiply, Limit::kMultiply},
    {&PerUnit::wide_conversion, Limit::kDouble},
};

Limit limit_at(size_t index) { return static_cast<Limit>(index); }

Limit longest(const Times& times, Limit first, Limit last) {
  Limit longest = first;
  for (auto index = static_cast<size_t>(first); index <= static_cast<size_t>(last); ++index) {
    if (times[limit_at(index)] > times[longest]) longest = limit_at(index);
  }
  return longest;
}

double multiprocessor_ns(const Times& times) {
  const Limit pipe = longest(times, Limit::kInteger, Limit::kBranch);
  // The float units are as many as the issue slots, so they never hold an instruction up on their own.
  const double issue_ns = pipe == Limit::kSingle ? std::max(times[Limit::kIssue], times[pipe])
                                                 : norm(fitted::kPipeNorm, {times[Limit::kIssue], times[pipe]});
  return norm(fitted::kUnitNorm,
              {issue_ns, times[Limit::kShared] + times[Limit::kL1], times[Limit::kConstant], times[Limit::kTexture]});
}

class Model {
 public:
  Model(const Target& target, const Workload& workload)
      : target_(target),
        workload_(workload),
        speed_(target.profile.speed),
        placement_(place(target.profile, workload)),
        caches_(target, workload, placement_),
        cycle_ns_(1 / target.profile.clock_ghz()),
        busy_cycle_ns_(cycle_ns_ * placement_.busiest_share) {}

  Estimate estimate() const {
    Estimate result{.placement = placement_,
                    .footprint_bytes = caches_.footprint_bytes(),
                    .stays_in_l2 = target_.profile.l2_bytes > 0 && caches_.spilled_share() < 1,
                    .moved_bytes = caches_.moved_bytes()};
    Times& times = result.times;
    Paths paths;
    for (const Stretch& stretch : target_.code.stretches) {
      const double executions = workload_.executions_of(stretch);
      if (executions == 0) continue;
      const double ns = add_work(stretch.work, executions, times);
      paths.work_ns += ns;
      paths.phases_work_ns += ns * share_of_phases(executions);
      paths.fetch_ns += stretch.work.instructions * fitted::kFetchCycles * cycle_ns_;
    }
    add_accesses(result, paths);
    times[Limit::kBlockStart] = workload_.blocks * speed_.block_start_ns;
    times[Limit::kLaunch] = speed_.launch_ns;
    double work_ns = combine(paths, times);
    if (is_pipelined(workload_)) {
      const PipelineTimes pipeline = pipeline_times(target_, workload_, placement_);
      times[Limit::kMatrix] += pipeline.products_ns;
      times[Limit::kShared] += pipeline.shared_ns;
      times[Limit::kL2Load] += pipeline.l2_ns;
      times[Limit::kLatency] = std::max(times[Limit::kLatency], pipeline.ring_ns);
      work_ns = norm(fitted::kPipelineNorm, {work_ns, pipeline.ns});
    }
    result.ns = speed_.launch_ns + work_ns;
    result.limited_by = work_ns < speed_.launch_ns ? Limit::kLaunch : longest(times, Limit::kIssue, Limit::kLatency);
    return result;
  }

  std::vector<Times> times_by_site() const {
    std::vector<Times> sites(target_.kernel.sites.size());
    for (const Stretch& stretch : target_.code.stretches) {
      const double executions = workload_.executions_of(stretch);
      for (const auto& [site, work] : stretch.parts)
        sites[site][Limit::kLatency] += add_work(work, executions, sites[site]);
    }
    for (const engine::Site* site : workload_.products) {
      sites[site->index][Limit::kMatrix] +=
          workload_.executions[site->basic_block] * product_cycles(*site, target_.profile) * busy_cycle_ns_;
    }
    report::CacheTraffic served;
    for (const Traffic& traffic : workload_.traffic) {
      Times& times = sites[traffic.site->index];
      const Delays delays = add_access(traffic, times, served);
      times[Limit::kLatency] += delays.replay_ns + delays.miss_ns(speed_);
      if (traffic.is_bulk() && traffic.is_load()) times[Limit::kL2Load] += bulk_load_ns(traffic, speed_);
    }
    return sites;
  }

 private:
  // All warps' paths laid end to end, if none ever waited for a unit.
  struct Paths {
    double work_ns = 0, wait_ns = 0;
    // One block's path, if its barriers make each warp wait for what only some of them run.
    double phases_work_ns = 0, phases_wait_ns = 0, conflicts_ns = 0;
    double fetch_ns = 0, waits = 0;
  };

  double share_of_phases(double executions) const {
    return std::max(1 / workload_.warps(), std::min(1 / executions, 1.0 / workload_.blocks));
  }

  struct Delays {
    double replay_ns = 0;
    double l2_chance = 0, memory_chance = 0, requests = 0;

    double miss_ns(const device::Speed& speed) const {
      return requests * (std::min(l2_chance, 1.0) * (speed.l2_latency_ns - speed.l1_latency_ns) +
                         std::min(memory_chance, 1.0) * (speed.memory_latency_ns - speed.l2_latency_ns));
    }
  };

  // Returns its part of the paths.
  double add_work(const Work& work, double executions, Times& times) const {
    if (executions == 0) return 0;
    const double scale = executions * busy_cycle_ns_;
    times[Limit::kIssue] += scale * work.instructions * speed_.issue_cycles;
    for (const auto& [unit, limit] : kUnitLimits) times[limit] += scale * work.passes.*unit * speed_.busy.*unit;
    return executions * work.cycles * cycle_ns_;
  }

  // Loads that go out together miss side by side, and take as long as the slowest.
  void add_accesses(Estimate& result, Paths& paths) const {
    std::vector<Delays> delays;
    std::map<uint64_t, double> atomics_ns;
    std::vector<uint32_t> loops;
    delays.reserve(workload_.traffic.size());
    for (const Traffic& traffic : workload_.traffic) {
      const double replay_ns = delays.emplace_back(add_access(traffic, result.times, result.served)).replay_ns;
      paths.work_ns += replay_ns;
      if (const double ns = std::exchange(result.times[Limit::kAtomic], 0); ns > 0)
        atomics_ns[traffic.allocation] += ns;
      if (!traffic.is_shared() || traffic.is_atomic() || replay_ns == 0) continue;
      // Some warp makes it on every trip, however few others do.
      if (loops.empty()) loops = innermost_loops(target_.kernel);
      const uint32_t head = loops[traffic.site->basic_block];
      const double trips = head != kNoLoop ? workload_.executions[head] / workload_.warps() : 1;
      paths.conflicts_ns += replay_ns * std::min(trips / traffic.requests, 1.0 / workload_.blocks);
    }
    // Different buffers mostly lie in different parts of L2.
    for (const auto& [allocation, ns] : atomics_ns)
      result.times[Limit::kAtomic] = std::hypot(result.times[Limit::kAtomic], ns);
    const auto& stretches = target_.code.stretches;
    for (const Wait& wait : target_.code.waits) {
      const double executions =
          std::min(workload_.executions_of(stretches[wait.from]), workload_.executions_of(stretches[wait.to]));
      if (executions == 0) continue;
      Delays all{.requests = 1};
      double happens = 0;
      for (const uint32_t site : wait.sites) {
        const engine::Site& load = target_.kernel.sites[site];
        happens = std::max(happens, std::min(1.0, workload_.executions[load.basic_block] / executions));

        const auto own =
            std::ranges::equal_range(workload_.traffic, site, {}, [](const Traffic& of) { return of.site->index; });
        for (const Traffic& traffic : own) {
          const Delays& each = delays[&traffic - workload_.traffic.data()];
          const double share = std::min(1.0, each.requests / executions) / std::max(1.0, wait.times);
          all.l2_chance += share * each.l2_chance;
          all.memory_chance += share * each.memory_chance;
        }
      }
      const double ns = happens * speed_.l1_latency_ns + all.miss_ns(speed_) - wait.hidden_cycles * cycle_ns_;
      const double all_ns = executions * wait.times * std::max(0.0, ns);
      paths.wait_ns += all_ns;
      paths.waits += executions * wait.times * std::min(1.0, all.l2_chance);
      paths.phases_wait_ns += all_ns * share_of_phases(executions);
    }
  }

  Delays add_access(const Traffic& traffic, Times& times, report::CacheTraffic& served) const {
    if (traffic.space == engine::Space::kConst) return add_constants(traffic, times);
    if (traffic.is_shared()) {
      served.shared_bytes += traffic.passes.wavefronts * kLineBytes;
      return add_shared(traffic, times);
    }
    const Misses misses = caches_.misses(traffic);
    const double requests = std::max<double>(traffic.requests, 1), bytes = traffic.passes.sectors * kSectorBytes;
    served.l1_bytes += traffic.is_bulk() ? 0 : bytes;
    served.l2_bytes += misses.l2_share * bytes;
    served.memory_bytes += std::max(misses.memory_bytes, misses.memory_bursts * kBurstBytes);
    if (target_.profile.l2_bytes > 0) add_caches(traffic, misses, times);
    if (traffic.is_atomic()) add_atomics(traffic, times);
    times[Limit::kMemory] += std::max(misses.memory_bytes / speed_.memory_bytes_per_ns / fitted::kMemoryRate,
                                      misses.memory_bursts / speed_.memory_scattered_per_ns);
    if (traffic.is_bulk()) return {};
    Delays delays{std::max(0.0, traffic.passes.wavefronts - requests) * fitted::kReplayCycles * cycle_ns_};
    if (traffic.is_local() ? traffic.is_load()
                           : target_.code.sites[traffic.site->index].result_used || traffic.is_load()) {
      delays = {delays.replay_ns, misses.l2_requests / requests, misses.memory_requests / requests, requests};
    }
    return delays;
  }

  // The instruction's own work has the first turn.
  Delays add_constants(const Traffic& traffic, Times& times) const {
    const double range = traffic.end_address > traffic.first_address ? traffic.end_address - traffic.first_address : 0;
    const double missed = range > kConstantCacheBytes ? 1 - kConstantCacheBytes / range : 0;
    const double turns = traffic.passes.turns * (1 + missed * fitted::kConstantMissCost);
    const double cycles = std::max(0.0, turns - traffic.requests) * speed_.busy.constant;
    times[Limit::kConstant] += cycles * busy_cycle_ns_;
    return {cycles * cycle_ns_};
  }

  Delays add_shared(const Traffic& traffic, Times& times) const {
    const PassCounts<uint64_t>& passes = traffic.passes;
    const double requests = std::max<double>(traffic.requests, 1);
    const double retries = std::max(0.0, passes.turns - requests) * (traffic.is_atomic() ? 1 : 0);
    const double wavefronts =
        passes.wavefronts * (retries_on_conflict(traffic.site->facts) ? 3 : 1) + retries * fitted::kRetryWavefronts;
    times[Limit::kShared] += wavefronts * speed_.busy.shared * busy_cycle_ns_;
    return {(std::max(0.0, passes.wavefronts - requests) * fitted::kReplayCycles +
             retries * fitted::kRetryCycles * (1 + fitted::kRetryCrowding * (workload_.warps_per_block() - 1))) *
            cycle_ns_};
  }

  void add_caches(const Traffic& traffic, const Misses& misses, Times& times) const {
    const PassCounts<uint64_t>& passes = traffic.passes;
    const double bytes = misses.l2_share * passes.sectors * kSectorBytes, lines = misses.l2_share * passes.lines;
    const double delivery_cycles = traffic.requests * traffic.width / 8.0;  // Wide values return at 8 bytes a lane.
    const double l1_cycles =
        std::max({passes.wavefronts * speed_.busy.shared,
                  passes.lines * (traffic.is_load() ? speed_.l1_line_cycles : fitted::kStoreLineCycles),
                  delivery_cycles}) +
        traffic.requests * fitted::kRequestCycles + bytes / kSectorBytes * fitted::kFillCycles;
    if (traffic.site->cost == engine::Cost::kTexture) {  // The instruction's own work has the first wavefront.
      times[Limit::kTexture] +=
          std::max(0.0, 1.0 * passes.wavefronts - traffic.requests) * speed_.busy.texture * busy_cycle_ns_;
    } else if (!traffic.is_bulk()) {
      times[Limit::kL1] +=
          std::max(l1_cycles * busy_cycle_ns_, bytes * placement_.busiest_share / speed_.multiprocessor_bytes_per_ns);
    }
    if (traffic.is_load()) {
      if (traffic.is_bulk()) return;  // The pipeline has its time.
      times[Limit::kL2Load] +=
          std::max(bytes / speed_.l2_bytes_per_ns, lines / speed_.l2_lines_per_ns / fitted::kLineRate);
    } else if (!traffic.is_atomic()) {
      const double partial_lines = std::max(0.0, lines - static_cast<double>(passes.bytes) / kLineBytes);
      const double partial_line_ns = 1 / speed_.l2_store_lines_per_ns - kSectorBytes / speed_.l2_store_bytes_per_ns;
      // A small buffer lies in only some parts of L2.
      const double crowding = 1 + (fitted::kStoreSlices - 1) / std::ceil(misses.buffer_bytes / kSliceBytes + 1e-9);
      times[Limit::kL2Store] +=
          fitted::kStoreTime * crowding * (bytes / speed_.l2_store_bytes_per_ns + partial_lines * partial_line_ns);
    }
  }

  void add_atomics(const Traffic& traffic, Times& times) const {
    const MachineSite& machine = target_.code.sites[traffic.site->index];
    const double range = range_bytes(traffic);
    if (machine.retry != MachineSite::Retry::kNone) {
      const uint64_t varying = traffic.bits_ever_set & traffic.bits_ever_clear;
      const double spacing = varying != 0 ? varying & -varying : traffic.width;
      const double each = workload_.contenders / std::ceil(range / spacing);
      const double trips = machine.retry == MachineSite::Retry::kLock ? fitted::kLockTrips : fitted::kUpdateTrips;
      // The copies of one loop share its threads.
      const double share = 1.0 / std::ranges::count_if(workload_.traffic, [&](const Traffic& other) {
                             return target_.code.sites[other.site->index].retry != MachineSite::Retry::kNone;
                           });
      const double queue_ns = (each + (range > spacing ? 2 * std::sqrt(each) : 0)) * trips * speed_.l2_latency_ns;
      times[Limit::kAtomic] += share * std::max(queue_ns, workload_.contenders / speed_.atomic_sectors_per_ns);
      return;
    }
    const bool is_float = traffic.site->facts.type.kind == ptx::Type::Class::kFloat;
    const bool is_combined = machine.uniform_address && !is_float && !traffic.site->compares &&
                             (traffic.width == kWordBytes ||
                              traffic.site->instruction->operands.back().kind == ptx::Operand::Kind::kInteger);
    const double turns = is_combined ? traffic.requests : traffic.passes.turns;
    const double same_ns = (is_float ? speed_.float_atomic_ns : speed_.atomic_ns) / std::ceil(range / kSectorBytes);
    const double slices = range <= kSliceBytes ? 1 : std::max(2.0, range / kSliceBytes / 2);
    times[Limit::kAtomic] +=
        turns * std::max({same_ns, fitted::kSliceAtomic * speed_.atomic_ns / slices, 1 / speed_.atomic_sectors_per_ns});
  }

  // A block lives as long as its longest warp.
  double combine(const Paths& paths, Times& times) const {
    const Balance& balance = workload_.balance;
    const double instructions = std::max<double>(balance.instructions, 1);
    const double longest_warp =
        std::max(balance.heaviest_warps / instructions / workload_.blocks, 1 / workload_.warps());
    const bool has_barriers = times[Limit::kBarrier] > 0;
    const double work_ns =
        std::max(paths.work_ns * longest_warp, has_barriers ? paths.phases_work_ns : 0) +
        (has_barriers ? fitted::kConflictQueue * (placement_.blocks_per_multiprocessor - 1) * paths.conflicts_ns : 0);
    const double wait_ns = std::max(paths.wait_ns * longest_warp, has_barriers ? paths.phases_wait_ns : 0) *
                           (1 + fitted::kStragglers * std::log2(workload_.warps_per_block()));
    const double units_ns = multiprocessor_ns(times);
    const double in_step = has_barriers ? 1 : fitted::kInStep;
    const double in_step_ns = in_step * units_ns / placement_.blocks_per_multiprocessor;

    const double own_ns = norm(fitted::kOwnNorm, {placement_.waves * work_ns, in_step_ns});
    const double waves_ns = own_ns + placement_.waves * (wait_ns + speed_.block_turn_ns) - speed_.block_turn_ns;
    times[Limit::kLatency] = std::max(waves_ns, (paths.work_ns + paths.wait_ns) * balance.heaviest_warp / instructions);

    // No resource is busy while the first loads are under way.
    const double start_ns = std::min((paths.work_ns + paths.wait_ns) / workload_.warps(), speed_.l2_latency_ns);
    const double busy_ns = norm(fitted::kDeviceNorm, {units_ns, times[Limit::kL2Load], times[Limit::kL2Store],
                                                      times[Limit::kMemory], times[Limit::kAtomic]});
    const double idle_ns = std::max(0.0, times[Limit::kLatency] - start_ns - in_step_ns);
    times[Limit::kLatency] -= in_step_ns;
    // Without caches a wait takes the same time under any load, and hides as well as work does.
    const double exponent = target_.profile.l2_bytes == 0 ? fitted::kDeviceNorm
                                                          : std::lerp(fitted::kStallNorm, fitted::kLatencyNorm,
                                                                      wait_ns > 0 ? wait_ns / (wait_ns + work_ns) : 0);
    const double rounds = placement_.waves * std::max(1.0, paths.waits / workload_.warps());
    const double in_turn_ns =
        units_ns + std::max(times[Limit::kL2Load] + times[Limit::kL2Store], times[Limit::kMemory]);
    const double running_ns = in_step_ns + norm(exponent, {busy_ns - in_step_ns, idle_ns}) +
                              fitted::kFirstRound * std::max(0.0, in_turn_ns - busy_ns) / rounds;
    return start_ns + paths.fetch_ns + norm(fitted::kStartNorm, {running_ns, times[Limit::kBlockStart]});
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
      "issue",        "issue",    "issue",    "issue",         "double-precision", "special-functions",
      "tensor-cores", "barriers", "issue",    "shared-memory", "l1-cache",         "constant-cache",
      "textures",     "l2-cache", "l2-cache", "memory",        "atomics",          "block-start",
      "latency",      "launch"};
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
    const double weight = std::pow(whole[limit], fitted::kDeviceNorm);
    total_weight += weight;
    for (size_t site = 0; site < sites.size(); ++site) shares[site] += weight * sites[site][limit] / use;
  }
  for (double& share : shares) share = total_weight > 0 ? share / total_weight : 0;
  return shares;
}

}  // namespace warpwise::perf
