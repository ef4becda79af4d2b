#include "perf/scale.hpp"

#include <cmath>

namespace warpwise::perf {

void scale(Observations& observations, double factor) {
  const auto grow = [factor](auto&... sums) { ((sums = std::llround(factor * static_cast<double>(sums))), ...); };
  for (Traffic& traffic : observations.traffic) {
    auto& [bytes, sectors, ideal_sectors, lines, memory_bytes, wavefronts, ideal_wavefronts, turns] = traffic.passes;
    grow(bytes, sectors, ideal_sectors, lines, memory_bytes, wavefronts, ideal_wavefronts, turns);
    grow(traffic.requests, traffic.scattered_requests, traffic.spans);
  }
  for (auto& [basic_block, splits] : observations.splits) grow(splits);
  grow(observations.balance.instructions, observations.balance.heaviest_warps);
}

}  // namespace warpwise::perf
