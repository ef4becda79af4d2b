#pragma once

#include <string>

#include "perf/finished_launch.hpp"

namespace warpwise::perf {

// Why a launch takes its predicted time, in a sentence with the evidence.
std::string reason_for(const FinishedLaunch& launch);

}  // namespace warpwise::perf
