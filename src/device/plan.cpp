#include "device/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

namespace warpwise::device {
namespace {

// In the H100's sweep, 128 to 512 threads are within 5% of each other, and this is their middle.
constexpr uint32_t kUsualThreads = 256;
constexpr double kNearlyAsBusy = 0.9;  // A smaller difference in occupancy rarely shows in the time.

// Threads that the grid would launch if it could be as large as the problem needs.
double covering_threads(const Problem& problem, const Dim3& block) {
  double threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) threads *= round_up(problem.extent[axis], extents(block)[axis]);
  return threads;
}

// A warp's width along x, so that rows coalesce, and the rest as square as the problem allows.
Dim3 shape_block(const Profile& profile, const Problem& problem, uint32_t threads) {
  const auto [width, height, depth] = problem.extent;
  if (height == 1 && depth == 1) return {threads};
  std::array<uint32_t, 3> block{static_cast<uint32_t>(std::min<uint64_t>(kWarpSize, std::bit_ceil(width))), 1, 1};
  const auto can_grow = [&](size_t axis) {
    return block[axis] < problem.extent[axis] && 2 * block[axis] <= extents(profile.architecture.max_block)[axis];
  };
  uint32_t room = threads / block[0];
  const uint32_t odd_factor = room >> std::countr_zero(room);
  block[height > 1 ? 1 : 0] *= odd_factor;
  for (room /= odd_factor; room > 1; room /= 2) {
    const bool deepen = can_grow(2) && (block[2] < block[1] || !can_grow(1));
    block[deepen ? 2 : can_grow(1) ? 1 : 0] *= 2;
  }
  return {block[0], block[1], block[2]};
}

// The threads with an element that the device holds at once.
double busy_threads(const Profile& profile, const Problem& problem, const Plan& plan) {
  const double launched = covering_threads(problem, plan.block);
  const double resident = static_cast<double>(plan.occupancy.warps) * kWarpSize * profile.multiprocessors;
  return std::min(resident, launched) * problem.elements() / launched;
}

// Lower is better: reach the multiprocessors, and then be usual.
auto rank(const Profile& profile, const Plan& plan) {
  const uint64_t threads = plan.block.volume();
  const double reach = std::min(1.0, static_cast<double>(plan.grid.volume()) / profile.multiprocessors);
  return std::tuple(plan.broken.has_value(), -std::round(2 * reach), !std::has_single_bit(threads),
                    std::abs(std::log2(static_cast<double>(threads) / kUsualThreads)), threads);
}

std::string describe_cover(const Problem& problem, const Plan& plan) {
  if (plan.grid_stride) {
    return "the largest grid does not cover the problem, so each thread must take several elements in a grid-stride "
           "loop";
  }
  const double spare = covering_threads(problem, plan.block) - problem.elements();
  if (spare == 0) return "the grid covers the problem exactly, so no grid-stride loop is needed";
  return fmt::format(
      "the grid is rounded up past the problem by {:.0f} of its threads, so the kernel must test its index", spare);
}

}  // namespace

Plan plan_with_block(const Profile& profile, const Problem& problem, Dim3 block) {
  Plan plan{.block = block};
  std::array<uint32_t, 3> grid{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint64_t needed = divide_up(problem.extent[axis], std::max<uint64_t>(extents(block)[axis], 1));
    grid[axis] = std::min(needed, extents(profile.architecture.max_grid)[axis]);
    plan.grid_stride |= grid[axis] < needed;
  }
  plan.grid = {grid[0], grid[1], grid[2]};
  plan.broken = check_launch(profile, {.grid = plan.grid,
                                       .block = block,
                                       .registers = problem.registers,
                                       .dynamic_shared_bytes = problem.shared_bytes,
                                       .max_dynamic_shared_bytes = problem.shared_bytes});
  if (plan.broken) return plan;
  plan.occupancy =
      occupancy(profile.architecture, {static_cast<uint32_t>(block.volume()), problem.registers, problem.shared_bytes});
  return plan;
}

Plan choose_plan(const Profile& profile, const Problem& problem) {
  std::vector<Plan> plans;
  for (uint32_t threads = kWarpSize; threads <= profile.architecture.max_threads_per_block; threads += kWarpSize) {
    plans.push_back(plan_with_block(profile, problem, shape_block(profile, problem, threads)));
  }
  const auto busy = [&](const Plan& plan) { return busy_threads(profile, problem, plan); };
  const double enough = kNearlyAsBusy * busy(std::ranges::max(plans, {}, busy));
  std::erase_if(plans, [&](const Plan& plan) { return busy(plan) < enough; });
  return std::ranges::min(plans, {}, [&](const Plan& plan) { return rank(profile, plan); });
}

std::vector<std::string> reasons_for(const Profile& profile, const Problem& problem, const Plan& plan) {
  const Occupancy& held = plan.occupancy;
  std::vector<std::string> reasons{describe_cover(problem, plan)};
  if (plan.block.volume() % kWarpSize == 0) reasons.emplace_back("the block is a whole number of 32-thread warps");
  if (plan.block.x >= kWarpSize && plan.block.volume() > plan.block.x) {
    reasons.emplace_back("a warp lies along one row, so its accesses to a row-major array coalesce");
  }
  reasons.push_back(fmt::format("a multiprocessor holds {} of these blocks, limited by {}: {} of its {} warps",
                                held.blocks, name(held.limited_by), held.warps,
                                profile.architecture.max_warps_per_multiprocessor));
  reasons.push_back(
      fmt::format("{} holds {} threads at once on its {} multiprocessors, and {} of this launch", profile.name,
                  profile.resident_threads(), profile.multiprocessors,
                  std::min<uint64_t>(plan.grid.volume(), held.blocks * profile.multiprocessors) * plan.block.volume()));
  if (problem.shared_bytes > profile.architecture.shared_bytes_per_block) {
    reasons.push_back(
        fmt::format("more than {} bytes of shared memory must be dynamic, and allowed by cudaFuncSetAttribute",
                    profile.architecture.shared_bytes_per_block));
  }
  return reasons;
}

std::vector<std::string> drawbacks_of(const Profile& profile, const Problem& problem, const Plan& plan) {
  const Plan best = choose_plan(profile, problem);
  const uint64_t threads = plan.block.volume(), lanes = round_up(threads, kWarpSize);
  std::vector<std::string> drawbacks;
  if (threads != lanes) {
    drawbacks.push_back(fmt::format("a block of {} threads takes whole warps, so {} of its {} lanes are idle", threads,
                                    lanes - threads, lanes));
  }
  if (plan.block.x < std::min<uint64_t>(8, problem.extent[0]) && threads > plan.block.x) {
    drawbacks.push_back(fmt::format("rows of {} threads use only part of each 32-byte sector of floats", plan.block.x));
  }
  if (plan.occupancy.fraction < 0.8 * best.occupancy.fraction) {
    drawbacks.push_back(fmt::format("{} limit occupancy to {:.0f}%, where another block reaches {:.0f}%",
                                    name(plan.occupancy.limited_by), 100 * plan.occupancy.fraction,
                                    100 * best.occupancy.fraction));
  }
  if (plan.grid.volume() < std::min<uint64_t>(profile.multiprocessors, best.grid.volume() / 2)) {
    drawbacks.push_back(fmt::format("the grid has blocks for only {} of the {} multiprocessors", plan.grid.volume(),
                                    profile.multiprocessors));
  }
  if (covering_threads(problem, plan.block) > 1.5 * covering_threads(problem, best.block)) {
    drawbacks.emplace_back("the block overhangs the problem, so many of its threads have no element");
  }
  return drawbacks;
}

}  // namespace warpwise::device
