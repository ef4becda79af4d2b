#include "perf/model/pipeline.hpp"

#include <algorithm>

#include "perf/code/instruction_cost.hpp"
#include "perf/model/fitted.hpp"
#include "perf/model/norm.hpp"

namespace warpwise::perf {
namespace {

// A warp reads its own 16 rows of A, and a quarter of B for all four. A row or a column has 32 bytes.
double product_wavefronts(const engine::Site& site) {
  const bool a_in_registers = site.instruction->operands[1].kind == ptx::Operand::Kind::kVector;
  return ((a_in_registers ? 0 : 16) + site.facts.matrix.n / 4.0) * 32 / kLineBytes;
}

}  // namespace

bool is_pipelined(const Workload& workload) {
  return !workload.products.empty() || std::ranges::any_of(workload.traffic, &Traffic::is_bulk);
}

double product_cycles(const engine::Site& site, const device::Profile& profile) {
  return fitted::kWarpgroupPassShare * warpgroup_passes(site.facts) * profile.speed.busy.matrix;
}

double bulk_load_ns(const Traffic& traffic, const device::Speed& speed) {
  return static_cast<double>(traffic.passes.sectors) * kSectorBytes / speed.l2_bytes_per_ns / fitted::kBulkL2Rate;
}

PipelineTimes pipeline_times(const Target& target, const Workload& workload, const Placement& placement) {
  const device::Speed& speed = target.profile.speed;
  const double busy_cycle_ns = placement.busiest_share / target.profile.clock_ghz();
  PipelineTimes times;
  double wavefronts = 0, loaded_bytes = 0;
  for (const engine::Site* site : workload.products) {
    times.products_ns += workload.executions[site->basic_block] * product_cycles(*site, target.profile) * busy_cycle_ns;
    wavefronts += workload.executions[site->basic_block] * product_wavefronts(*site);
  }
  // The instruction that comes most often tells how many steps a block takes, and its destinations how many stages.
  double steps = 0, stages = 1;
  for (const Traffic& traffic : workload.traffic) {
    if (!traffic.is_bulk()) continue;
    const double bytes = traffic.receivers * traffic.passes.bytes;
    wavefronts += bytes / kLineBytes;
    if (!traffic.is_load()) continue;
    loaded_bytes += bytes;
    times.l2_ns += bulk_load_ns(traffic, speed);
    if (const double copies = workload.executions[traffic.site->basic_block] / workload.blocks; copies > steps) {
      steps = copies;
      stages = std::max(traffic.stages, 1U);
    }
  }
  times.shared_ns = wavefronts * speed.busy.shared * busy_cycle_ns;
  const double arriving_ns = loaded_bytes * placement.busiest_share / speed.multiprocessor_bytes_per_ns;
  const double copy_ns = fitted::kBulkCopyTrips * speed.l2_latency_ns;
  if (steps > 0) {
    const double own_ns = (arriving_ns + times.products_ns) / placement.blocks_per_multiprocessor;
    times.ring_ns = (placement.waves * steps * copy_ns + own_ns) / stages;
  }
  // Unless another block is at work, nothing happens while the first stage is filled.
  const double filling_ns = steps > 0 ? placement.waves * copy_ns / placement.blocks_per_multiprocessor : 0;
  times.ns = filling_ns +
             norm(fitted::kPipelineNorm, {times.products_ns, times.shared_ns, times.l2_ns, arriving_ns, times.ring_ns});
  return times;
}

}  // namespace warpwise::perf
