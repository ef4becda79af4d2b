// Predicts a launch's time from the time that each resource of the device would need for it alone.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "perf/model/workload.hpp"
#include "report/launch.hpp"

namespace warpwise::perf {

enum class Limit : uint8_t {
  // The units that share a multiprocessor's issue slots.
  kIssue,
  kInteger,
  kSingle,
  kMultiply,
  kDouble,
  kSpecial,
  kMatrix,
  kBarrier,
  kBranch,
  // Those that work beside them.
  kShared,  // With shuffles. It has one data path with L1.
  kL1,
  kConstant,
  kTexture,
  kL2Load,
  kL2Store,
  kMemory,
  kAtomic,
  kBlockStart,
  kLatency,
  kLaunch,
};
inline constexpr size_t kLimitCount = static_cast<size_t>(Limit::kLaunch) + 1;

std::string_view name(Limit limit);  // As `limited_by` spells it.

// Nanoseconds for each limit.
class Times {
 public:
  double& operator[](Limit limit) { return ns_[static_cast<size_t>(limit)]; }
  double operator[](Limit limit) const { return ns_[static_cast<size_t>(limit)]; }

 private:
  std::array<double, kLimitCount> ns_{};
};

struct Estimate {
  double ns = 0;
  Limit limited_by = Limit::kLaunch;
  Times times;
  Placement placement;
  double footprint_bytes = 0;
  bool stays_in_l2 = false;
  double moved_bytes = 0;  // Each byte of global memory once if it is read, and once if it is written.
  report::CacheTraffic served;
};

// The workload's block must fit the device.
Estimate estimate(const Target& target, const Workload& workload);

// Each site's part of the time after the launch cost. They add up to 1, unless the kernel does nothing.
std::vector<double> time_shares(const Target& target, const Workload& workload);

}  // namespace warpwise::perf
