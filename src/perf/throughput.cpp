#include "perf/throughput.hpp"

#include <algorithm>

#include "perf/code/instruction_cost.hpp"

namespace warpwise::perf {
namespace {

using engine::Operation;

void count(const engine::Site& site, Arithmetic& arithmetic) {
  const engine::Facts& facts = site.facts;
  if (facts.type.kind != ptx::Type::Class::kFloat) return;
  if (site.cost == engine::Cost::kMatrix) {
    if (facts.has(engine::Modifier::kLoad) || facts.has(engine::Modifier::kStore)) return;
    const bool of_warpgroup = facts.is(Operation::kWgmma);
    arithmetic.tensor +=
        2.0 * facts.matrix.m * facts.matrix.n * facts.matrix.k / device::kWarpSize / (of_warpgroup ? 4 : 1);
    const double passes = of_warpgroup ? warpgroup_passes(facts) : cost_of(site, false).passes.matrix;
    arithmetic.tensor_as_halves += 2 * passes * 16 * 8 * 8 / device::kWarpSize;
    return;
  }
  const double operations = facts.is(Operation::kFusedMultiplyAdd, Operation::kMultiplyAdd) ? 2
                            : facts.is(Operation::kAdd, Operation::kSubtract, Operation::kMultiply, Operation::kDivide)
                                ? 1
                                : 0;
  (facts.type.bits == 64 ? arithmetic.double_precision : arithmetic.single) += operations;
}

}  // namespace

std::vector<Arithmetic> count_arithmetic(const engine::Kernel& kernel) {
  std::vector<Arithmetic> blocks(kernel.basic_blocks.size());
  for (const engine::Site& site : kernel.sites) count(site, blocks[site.basic_block]);
  return blocks;
}

// The peak is the rate at which the busiest unit alone would let the launch run.
report::Throughput throughput_of(const FinishedLaunch& launch, std::span<const Arithmetic> arithmetic) {
  const device::Profile& profile = launch.target.profile;
  const double cores = profile.architecture.cores_per_multiprocessor;
  const double products = profile.tensor_products_per_cycle > 0 ? profile.tensor_products_per_cycle : cores;
  double operations = 0, float_cycles = 0, double_cycles = 0, tensor_cycles = 0;
  for (size_t block = 0; block < arithmetic.size(); ++block) {
    const Arithmetic& each = arithmetic[block];
    const double lanes = launch.tallies[block].lanes;
    operations += lanes * (each.single + each.double_precision + each.tensor);
    float_cycles += lanes * each.single / 2 / cores;
    double_cycles += lanes * each.double_precision / 2 / profile.architecture.doubles_per_cycle;
    tensor_cycles += lanes * each.tensor_as_halves / 2 / products;
  }
  const double cycles = std::max({float_cycles, double_cycles, tensor_cycles});
  const double seconds = launch.estimate.ns / 1e9;
  return {
      .flops = operations / seconds,
      .bytes_per_second = launch.estimate.moved_bytes / seconds,
      .peak_flops = (cycles > 0 ? operations / cycles : 2 * cores) * profile.multiprocessors * profile.clock_mhz * 1e6,
      .peak_bytes_per_second =
          1e9 * std::max(profile.peak_bytes_per_ns(), launch.estimate.stays_in_l2 ? profile.speed.l2_bytes_per_ns : 0)};
}

std::vector<report::UnitLoad> unit_loads_of(const Estimate& estimate) {
  std::vector<report::UnitLoad> loads;
  for (size_t index = 0; index < kLimitCount; ++index) {
    const auto limit = static_cast<Limit>(index);
    if (estimate.times[limit] < estimate.ns / 100) continue;
    const auto known = std::ranges::find(loads, name(limit), &report::UnitLoad::name);
    report::UnitLoad& load =
        known != loads.end() ? *known : loads.emplace_back(report::UnitLoad{std::string(name(limit))});
    load.ns = std::max(load.ns, estimate.times[limit]);
  }
  std::ranges::stable_sort(loads, std::greater(), &report::UnitLoad::ns);
  return loads;
}

}  // namespace warpwise::perf
