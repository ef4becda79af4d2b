// The launches of a run, in a list whose size is bounded by the number of kernels and shapes.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/launch.hpp"

namespace warpwise::report {

inline constexpr size_t kUnfoldedLaunches = 1000;  // Later launches join an equal earlier one where there is one.
inline constexpr size_t kDistinctLaunches = 2000;  // And past this many entries, one of the same kernel and shape.

class LaunchLog {
 public:
  void add(LaunchRecord launch);
  std::vector<LaunchRecord> finish() &&;

 private:
  // The entry for launches that differ, and their counters added up.
  struct Average {
    size_t index = 0;
    std::array<double, 10> sums{};
  };

  std::vector<LaunchRecord> launches_;
  std::unordered_map<std::string, size_t> equal_;
  std::unordered_map<std::string, Average> averages_;
};

}  // namespace warpwise::report
