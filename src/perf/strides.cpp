#include "perf/strides.hpp"

namespace warpwise::perf {
namespace {

// From `address` to that of a thread of the block, if it takes part in the access.
std::optional<int64_t> step_to(const engine::Access& access, uint32_t thread, uint64_t address) {
  const unsigned lane = thread % engine::kLanes;
  if (thread / engine::kLanes != access.warp || !engine::has_lane(access.lanes, lane)) return std::nullopt;
  return static_cast<int64_t>(access.address + access.offsets[lane] - address);
}

Strides begin_strides(const engine::Access& access, device::Dim3 block) {
  const unsigned lane = engine::first_lane(access.lanes);
  Strides strides{.address = access.address + access.offsets[lane],
                  .thread = access.warp * engine::kLanes + lane,
                  .lanes_pair_up = lanes_pair_up(access)};
  const uint32_t rest_of_row = block.x - strides.thread % block.x;
  if (rest_of_row > 1) strides.x = step_to(access, strides.thread + 1, strides.address);
  strides.is_even = strides.x.has_value();
  for (uint32_t distance = 2; distance < std::min(rest_of_row, engine::kLanes) && strides.is_even; ++distance) {
    const auto step = step_to(access, strides.thread + distance, strides.address);
    strides.is_even = !step || *step == *strides.x * distance;
  }
  return strides;
}

}  // namespace

void note_strides(const engine::Access& access, device::Dim3 block, std::optional<Strides>& strides) {
  if (!strides) {
    strides = begin_strides(access, block);
  } else if (!strides->trip) {
    strides->trip = step_to(access, strides->thread, strides->address);
  }
  if (strides->y || block.y == 1) return;
  // After a barrier, the last warp may be the first to run.
  const bool in_last_row = strides->thread / block.x % block.y == block.y - 1;
  strides->y = step_to(access, in_last_row ? strides->thread - block.x : strides->thread + block.x, strides->address);
  if (strides->y && in_last_row) strides->y = -*strides->y;
}

}  // namespace warpwise::perf
