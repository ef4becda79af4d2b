// Bulk copies and wgmma run beside a multiprocessor's warps, so their times overlap whatever the warps do. They overlap
// each other as far as the ring of stages between them allows.
#pragma once

#include "perf/model/workload.hpp"

namespace warpwise::perf {

// On the busiest multiprocessor, if nothing else held them up.
struct PipelineTimes {
  double products_ns = 0;
  double shared_ns = 0;  // Reading the factors, and filling and emptying the stages.
  double l2_ns = 0;      // For the loads of all multiprocessors.
  double ring_ns = 0;    // Each stage waits for its copy, is used, and only then is filled again.
  double ns = 0;         // All of them together.
};

bool is_pipelined(const Workload& workload);
PipelineTimes pipeline_times(const Target& target, const Workload& workload, const Placement& placement);

// A multiprocessor's tensor cores take this long for one warp's part of a wgmma.
double product_cycles(const engine::Site& site, const device::Profile& profile);

// L2 takes this long to serve all requests of a bulk load.
double bulk_load_ns(const Traffic& traffic, const device::Speed& speed);

}  // namespace warpwise::perf
