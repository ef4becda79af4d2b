// A launch's counters, in all and for each source line.
#pragma once

#include <vector>

#include "perf/finished_launch.hpp"
#include "report/launch.hpp"

namespace warpwise::perf {

report::Counters count_launch(const FinishedLaunch& launch);
std::vector<report::LineCost> count_lines(const FinishedLaunch& launch);

}  // namespace warpwise::perf
