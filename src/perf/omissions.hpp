// What a launch does that the time model leaves out, so that its predicted time is only a lower bound.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "perf/finished_launch.hpp"

namespace warpwise::perf {

struct UnmodelledSite {
  uint32_t basic_block = 0;
  std::string_view what;
};
std::vector<UnmodelledSite> find_unmodelled_sites(const engine::Kernel& kernel);

// The serials of the managed allocations that a launch has already brought to the device.
using Residency = std::set<uint64_t>;

// "printf and first use of managed memory"; empty if there is nothing.
std::string what_is_left_out(const FinishedLaunch& launch, std::span<const UnmodelledSite> sites, Residency& residency);

}  // namespace warpwise::perf
