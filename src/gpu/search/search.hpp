// Finds the fastest shape that gives a launch's result.
#pragma once

#include <functional>

#include "gpu/search/bench.hpp"

namespace warpwise::gpu {

// Told, between trials, how much of the search is done, from 0 to 1.
using SearchProgress = std::function<void(double)>;

// `budget_seconds` bounds the time that kernels run while shapes are tried. Throws Obstacle.
report::Tuning search(Bench& bench, double budget_seconds, const SearchProgress& progress);

}  // namespace warpwise::gpu
