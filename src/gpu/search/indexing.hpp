// How a kernel maps threads to its work, found by experiment.
#pragma once

#include <optional>
#include <vector>

#include "gpu/search/axes.hpp"
#include "gpu/search/bench.hpp"

namespace warpwise::gpu {

struct Indexing {
  std::vector<Axis> guarded;  // The axes on which surplus threads do no harm.
  bool any_grid = false;      // A grid-stride loop.
  bool any_block = false;     // Threads share out their block's work, however many they are.
  std::optional<report::Shortfall> shortfall;
};

Indexing probe_indexing(Bench& bench);

}  // namespace warpwise::gpu
