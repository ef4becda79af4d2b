#pragma once

#include <vector>

#include "report/launch.hpp"

namespace warpwise::gpu {

// One record for each kernel, shape and source line, in the order of first launch, with the median time. Its replay
// key is that of a launch about as slow as any, since that one most likely has the largest input.
std::vector<report::LaunchRecord> distinct_launches(const std::vector<report::LaunchRecord>& launches);

}  // namespace warpwise::gpu
