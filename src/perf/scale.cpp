#include "perf/scale.hpp"

#include <cmath>

#include "perf/model/workload.hpp"

namespace warpwise::perf {

void scale(Observations& observations, double factor) {
  const auto grow = [factor](auto&... sums) { ((sums = std::llround(factor * static_cast<double>(sums))), ...); };
  for (Traffic& traffic : observations.traffic) scale(traffic, factor);
  for (auto& [basic_block, splits] : observations.splits) grow(splits);
  grow(observations.balance.instructions, observations.balance.heaviest_warps);
}

}  // namespace warpwise::perf
