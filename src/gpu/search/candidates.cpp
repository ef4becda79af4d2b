#include "gpu/search/candidates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpwise::gpu {
namespace {

using device::Dim3;
using device::kWarpSize;

// Blocks below a warp never win, but they show what a partial warp costs.
constexpr std::array<uint32_t, 15> kWidths = {2, 4, 8, 16, 32, 64, 96, 128, 160, 192, 256, 384, 512, 768, 1024};
constexpr uint32_t kMostThreads = 1024;
constexpr double kUsualThreads = 256;
constexpr uint32_t kNarrowestBrick = 8;  // Keeps three-dimensional blocks to about a hundred.

// Grid-stride grids, in multiples of what the GPU holds at once.
constexpr std::array kWaves = {1.0, 4.0, 16.0, 64.0, 256.0, 0.25};

// Powers of two on each axis that the launch uses.
void add_tiles(const Shape& original, std::vector<Dim3>& blocks) {
  const auto most = [&](Axis axis) {
    return std::bit_ceil(std::min<uint64_t>(threads_along(original, axis), kMostThreads));
  };
  const bool bricks = uses(original, &Dim3::y) && uses(original, &Dim3::z);
  for (uint32_t x = bricks ? kNarrowestBrick : 1; x <= most(&Dim3::x); x *= 2) {
    for (uint32_t y = 1; y <= most(&Dim3::y); y *= 2) {
      for (uint32_t z = 1; z <= most(&Dim3::z); z *= 2) {
        if (x * y * z >= kWarpSize && x * y * z <= kMostThreads) blocks.push_back({x, y, z});
      }
    }
  }
}

// Powers of two come first: many kernels work with no other size.
std::vector<Dim3> blocks_for(const Shape& original) {
  std::vector<Dim3> blocks{original.block};
  for (const uint32_t width : kWidths) blocks.push_back({width, original.block.y, original.block.z});
  add_tiles(original, blocks);
  std::ranges::stable_sort(blocks, {}, [](const Dim3& block) {
    const double distance = std::abs(std::log2(static_cast<double>(block.volume()) / kUsualThreads));
    return std::pair(!std::has_single_bit(block.volume()), distance);
  });
  return blocks;
}

// Dynamic shared memory is either so much a thread or a fixed amount. Never less than either is safe for both.
uint32_t shared_bytes_for(const Shape& original, const Dim3& block) {
  const uint64_t scaled = divide_up(original.shared_bytes * block.volume(), original.block.volume());
  return std::max<uint64_t>(original.shared_bytes, scaled);
}

std::optional<Dim3> covering_grid(const Shape& original, const Dim3& block, const Indexing& indexing) {
  Dim3 grid;
  for (const Axis axis : kAxes) {
    const uint64_t threads = threads_along(original, axis);
    const bool guarded = std::ranges::find(indexing.guarded, axis) != indexing.guarded.end();
    const uint64_t blocks = divide_up(threads, block.*axis);
    if ((threads % block.*axis != 0 && !guarded) || blocks > UINT32_MAX) return std::nullopt;
    grid.*axis = blocks;
  }
  return grid;
}

// About `blocks` blocks, in the proportions of `grid` over the axes that the launch uses.
Dim3 resized(const Shape& original, Dim3 grid, double blocks) {
  const auto axes = std::ranges::count_if(kAxes, [&](Axis axis) { return uses(original, axis); });
  const double factor = std::pow(blocks / static_cast<double>(grid.volume()), 1.0 / static_cast<double>(axes));
  for (const Axis axis : kAxes) {
    if (uses(original, axis)) grid.*axis = std::max(1L, std::lround(grid.*axis * factor));
  }
  return grid;
}

bool within(const Shape& shape, const ShapeLimits& limits) {
  const auto fits = [&](Axis axis) {
    return shape.block.*axis <= limits.block.*axis && shape.grid.*axis <= limits.grid.*axis;
  };
  return shape.block.volume() <= limits.threads_per_block && shape.shared_bytes <= limits.shared_bytes &&
         std::ranges::all_of(kAxes, fits);
}

}  // namespace

std::vector<Candidate> candidates_for(const Shape& original, const Indexing& indexing, const ShapeLimits& limits) {
  std::vector<Candidate> candidates;
  const auto add = [&](const Dim3& grid, const Dim3& block, GridRule rule) {
    const Shape shape{grid, block, shared_bytes_for(original, block)};
    const bool known = std::ranges::find(candidates, shape, &Candidate::shape) != candidates.end();
    if (!known && shape != original && within(shape, limits)) candidates.push_back({shape, rule});
  };

  for (const Dim3& block : blocks_for(original)) {
    const std::optional<Dim3> covering = covering_grid(original, block, indexing);
    if (covering) add(*covering, block, GridRule::kCovering);
    if (block.volume() % kWarpSize != 0 || block.volume() > kMostThreads) continue;
    if (indexing.any_block) add(original.grid, block, GridRule::kUnchanged);
    if (!indexing.any_grid || !covering) continue;
    const uint32_t resident = limits.resident_blocks[block.volume() / kWarpSize - 1];
    for (const double waves : kWaves) add(resized(original, *covering, waves * resident), block, GridRule::kGridStride);
  }
  return candidates;
}

}  // namespace warpwise::gpu
