#include "gpu/search/indexing.hpp"

#include <algorithm>

namespace warpwise::gpu {
namespace {

// Beyond this a kernel's own `int` index overflows, which says nothing about the original launch.
constexpr uint64_t kIndexableThreads = uint64_t{1} << 31;

Shape with_larger_grid(Shape shape, Axis axis, uint64_t factor, const ShapeLimits& limits) {
  const uint64_t most = std::min<uint64_t>(limits.grid.*axis, kIndexableThreads / shape.block.*axis);
  shape.grid.*axis = std::max<uint64_t>(shape.grid.*axis, std::min(shape.grid.*axis * factor, most));
  return shape;
}

// A kernel that checks its index against the size of its data writes more as the grid grows, and then stops doing so.
// One that has no such check goes on until it leaves its buffer, and its grid is then the only measure of its work.
std::optional<report::Shortfall> find_shortfall(Bench& bench, Shape shape, Trial trial, Axis axis) {
  while (trial.verdict == Verdict::kWritesMore) {
    const Shape larger = with_larger_grid(shape, axis, 2, bench.limits());
    if (larger == shape) break;
    const Trial next = bench.verify(larger);
    if (next.verdict == Verdict::kWritesMore && next.extra_elements == trial.extra_elements) {
      return report::Shortfall{shape.grid, trial.extra_elements};
    }
    shape = larger;
    trial = next;
  }
  return std::nullopt;
}

bool tolerates_smaller_grid(Bench& bench) {
  Shape shape = bench.original();
  for (const Axis axis : kAxes) shape.grid.*axis = divide_up(shape.grid.*axis, 2);
  return bench.verify(shape).verdict == Verdict::kSame;
}

bool tolerates_other_block(Bench& bench) {
  Shape shape = bench.original();
  shape.block.x = shape.block.x == 1 ? 2 : shape.block.x / 2;
  return bench.verify(shape).verdict == Verdict::kSame;
}

}  // namespace

Indexing probe_indexing(Bench& bench) {
  const Shape original = bench.original();
  Indexing indexing;
  bool all_guarded = true;
  for (const Axis axis : kAxes) {
    if (!uses(original, axis)) continue;
    const Shape doubled = with_larger_grid(original, axis, 2, bench.limits());
    const Trial trial = doubled == original ? Trial{Verdict::kRefused} : bench.verify(doubled);
    if (trial.verdict == Verdict::kSame) {
      indexing.guarded.push_back(axis);
    } else {
      all_guarded = false;
      if (!indexing.shortfall) indexing.shortfall = find_shortfall(bench, doubled, trial, axis);
    }
  }
  indexing.any_grid = all_guarded && tolerates_smaller_grid(bench);
  indexing.any_block = tolerates_other_block(bench);
  return indexing;
}

}  // namespace warpwise::gpu
