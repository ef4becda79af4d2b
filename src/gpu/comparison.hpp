// Compares whole runs: with an earlier run, and across a sweep.
#pragma once

#include <vector>

#include "report/report.hpp"

namespace warpwise::gpu {

// A launch is timed only once, so a smaller change than this means nothing.
inline constexpr double kRunNoise = 0.05, kLeastChangeNs = 1000;

// Each kernel's total time, whatever its shapes and lines, in the order of the new run; those that are gone come last.
// A change of more than the share `threshold`, and of more than `least_ns`, makes it faster or slower.
std::vector<report::Change> compare_runs(const std::vector<report::LaunchRecord>& before,
                                         const std::vector<report::LaunchRecord>& now, double threshold,
                                         double least_ns = kLeastChangeNs);

// Marks the variant to use: the first that works, unless one that prints the same is clearly faster.
void choose_variant(std::vector<report::Variant>& variants);

}  // namespace warpwise::gpu
