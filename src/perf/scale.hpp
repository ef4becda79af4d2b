// From what some blocks of a launch did to what all of them would do.
#pragma once

#include "perf/observations.hpp"

namespace warpwise::perf {

// Sums grow by the factor. Extremes, ranges and what is only used as a ratio stay as they are.
void scale(Observations& observations, double factor);

}  // namespace warpwise::perf
