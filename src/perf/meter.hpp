// The block observer that gathers a launch's Observations.
#pragma once

#include <memory>

#include "device/shape.hpp"
#include "engine/execute/events.hpp"
#include "perf/observations.hpp"

namespace warpwise::perf {

struct MeterOptions {
  Coalescing coalescing = Coalescing::kWarp;
  bool pictures = false;
  uint64_t blocks = 1;  // In the grid.
  device::Dim3 block;
};

// Adds what it saw to `total` when it is destroyed.
std::unique_ptr<engine::BlockObserver> make_meter(const engine::Kernel& kernel, const MeterOptions& options,
                                                  Observations& total);

}  // namespace warpwise::perf
