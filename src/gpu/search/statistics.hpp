// Summaries of repeated timings. A GPU's noise is mostly rare slow runs, so everything rests on quantiles.
#pragma once

#include <vector>

#include "report/tuning.hpp"

namespace warpwise::gpu {

// Needs at least one sample.
report::Timing summarize(std::vector<double> samples_ns);

// The standard error of the median.
double error_ns(const report::Timing& timing);

// Whether `a` beats `b` by more than their noise, and by enough to be worth an edit.
bool clearly_faster(const report::Timing& a, const report::Timing& b);

}  // namespace warpwise::gpu
