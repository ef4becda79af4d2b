// Chooses a launch shape for a problem of one element per thread, or judges a given block.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/limits.hpp"
#include "device/occupancy.hpp"
#include "device/profile.hpp"

namespace warpwise::device {

struct Problem {
  std::array<uint64_t, 3> extent{1, 1, 1};  // Each at least 1, and their product at most kLargestProblem.
  uint32_t registers = 0;                   // Per thread.
  uint64_t shared_bytes = 0;                // Per block.

  uint64_t elements() const { return extent[0] * extent[1] * extent[2]; }
};
inline constexpr uint64_t kLargestProblem = uint64_t{1} << 52;

struct Plan {
  Dim3 grid, block;
  bool grid_stride = false;  // The largest grid does not cover the problem, so threads must loop.
  Occupancy occupancy;
  std::optional<BrokenLimit> broken;  // Why the device cannot launch it.
};

Plan plan_with_block(const Profile& profile, const Problem& problem, Dim3 block);

// Broken only if the device can launch no block at all with the problem's registers and shared memory.
Plan choose_plan(const Profile& profile, const Problem& problem);

// What speaks for a launchable plan, and what against it. Sentences are in lower case, without a full stop.
std::vector<std::string> reasons_for(const Profile& profile, const Problem& problem, const Plan& plan);
std::vector<std::string> drawbacks_of(const Profile& profile, const Problem& problem, const Plan& plan);

}  // namespace warpwise::device
