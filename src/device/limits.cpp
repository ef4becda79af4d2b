#include "device/limits.hpp"

#include <fmt/core.h>

#include <array>

#include "device/occupancy.hpp"

namespace warpwise::device {
namespace {

using Verdict = std::optional<BrokenLimit>;

bool is_empty(const Dim3& shape) { return shape.x == 0 || shape.y == 0 || shape.z == 0; }

Verdict check_not_empty(const Profile& /*profile*/, const LaunchRequest& launch) {
  if (is_empty(launch.block)) {
    return BrokenLimit{Limit::kEmpty, fmt::format("a block of {} has no threads", to_string(launch.block)),
                       "every extent of a block must be at least 1"};
  }
  if (!is_empty(launch.grid)) return {};
  return BrokenLimit{Limit::kEmpty, fmt::format("a grid of {} has no blocks", to_string(launch.grid)),
                     "round the grid up, as in `(n + threads - 1) / threads`, and skip the launch when n is 0"};
}

Verdict check_threads(const Profile& profile, const LaunchRequest& launch) {
  const uint32_t most = profile.architecture.max_threads_per_block;
  // Three 32-bit extents can overflow an integer.
  const double threads = static_cast<double>(launch.block.x) * launch.block.y * launch.block.z;
  if (threads <= most) return {};
  const bool flat = launch.block.y == 1 && launch.block.z == 1;
  const std::string fact = flat ? fmt::format("the block has {} threads", launch.block.x)
                                : fmt::format("a block of {} has {:.0f} threads", to_string(launch.block), threads);
  return BrokenLimit{Limit::kThreadsPerBlock, fmt::format("{}, but {} allows {} per block", fact, profile.name, most),
                     fmt::format("cover the data with more blocks of {} threads; `warpwise plan` chooses a shape",
                                 flat ? "256" : "16 x 16")};
}

Verdict check_extents(const Profile& profile, Limit limit, const Dim3& shape, const Dim3& largest) {
  const bool is_grid = limit == Limit::kGridExtent;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (extents(shape)[axis] <= extents(largest)[axis]) continue;
    return BrokenLimit{limit,
                       fmt::format("the {}'s {} extent is {}, but {} allows {}", is_grid ? "grid" : "block",
                                   "xyz"[axis], extents(shape)[axis], profile.name, extents(largest)[axis]),
                       is_grid ? "launch fewer blocks, and let each thread take several elements in a grid-stride loop"
                               : "put the long side of the block along x"};
  }
  return {};
}

Verdict check_block(const Profile& profile, const LaunchRequest& launch) {
  return check_extents(profile, Limit::kBlockExtent, launch.block, profile.architecture.max_block);
}

Verdict check_grid(const Profile& profile, const LaunchRequest& launch) {
  return check_extents(profile, Limit::kGridExtent, launch.grid, profile.architecture.max_grid);
}

Verdict check_launch_bound(const Profile& /*profile*/, const LaunchRequest& launch) {
  if (!launch.launch_bound || launch.block.volume() <= *launch.launch_bound) return {};
  return BrokenLimit{Limit::kLaunchBound,
                     fmt::format("the block has {} threads, but the kernel's __launch_bounds__ allow {}",
                                 launch.block.volume(), *launch.launch_bound),
                     "launch a smaller block, or raise the bound"};
}

Verdict check_shared_memory(const Profile& profile, const LaunchRequest& launch) {
  const Architecture& architecture = profile.architecture;
  const uint64_t most = architecture.shared_bytes_per_block_opt_in;
  const uint64_t bytes = launch.static_shared_bytes + launch.dynamic_shared_bytes;
  if (launch.dynamic_shared_bytes > most || bytes > most) {
    return BrokenLimit{Limit::kSharedMemory,
                       fmt::format("the block needs {} bytes of shared memory, but {} allows {}",
                                   std::max(bytes, launch.dynamic_shared_bytes), profile.name, most),
                       "work on a smaller tile at a time"};
  }
  const std::string help =
      fmt::format("first call `cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {})`",
                  launch.dynamic_shared_bytes);
  if (launch.max_dynamic_shared_bytes) {
    if (launch.dynamic_shared_bytes <= *launch.max_dynamic_shared_bytes) return {};
    return BrokenLimit{Limit::kSharedMemory,
                       fmt::format("the block needs {} bytes of dynamic shared memory, but the kernel's limit is {}",
                                   launch.dynamic_shared_bytes, *launch.max_dynamic_shared_bytes),
                       help};
  }
  if (bytes <= architecture.shared_bytes_per_block) return {};
  return BrokenLimit{
      Limit::kSharedMemory,
      fmt::format("the block needs {} bytes of shared memory, but {} allows {} unless the kernel opts in", bytes,
                  profile.name, architecture.shared_bytes_per_block),
      help};
}

Verdict check_registers(const Profile& profile, const LaunchRequest& launch) {
  const Architecture& architecture = profile.architecture;
  if (launch.registers > architecture.max_registers_per_thread) {
    return BrokenLimit{Limit::kRegisters,
                       fmt::format("a thread needs {} registers, but {} allows {}", launch.registers, profile.name,
                                   architecture.max_registers_per_thread),
                       "cap the registers with __launch_bounds__ or -maxrregcount"};
  }
  if (occupancy(architecture, {static_cast<uint32_t>(launch.block.volume()), launch.registers}).blocks > 0) return {};
  return BrokenLimit{
      Limit::kRegisters,
      fmt::format("{} threads of {} registers each do not fit the {} registers that {} has for a block",
                  launch.block.volume(), launch.registers, architecture.registers_per_block, profile.name),
      fmt::format("launch at most {} threads a block, or cap the registers with __launch_bounds__({})",
                  max_threads_for_registers(architecture, launch.registers), launch.block.volume())};
}

Verdict check_cooperative(const Profile& profile, const LaunchRequest& launch) {
  if (!launch.cooperative) return {};
  const BlockUse use{static_cast<uint32_t>(launch.block.volume()), launch.registers,
                     launch.static_shared_bytes + launch.dynamic_shared_bytes};
  const uint64_t resident = uint64_t{occupancy(profile.architecture, use).blocks} * profile.multiprocessors;
  if (launch.grid.volume() <= resident) return {};
  return BrokenLimit{Limit::kCooperativeGrid,
                     fmt::format("a cooperative launch has {} blocks, but {} holds only {} of them at once",
                                 launch.grid.volume(), profile.name, resident),
                     "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor, and use a grid-stride loop"};
}

}  // namespace

std::optional<BrokenLimit> check_launch(const Profile& profile, const LaunchRequest& launch) {
  for (auto* check : {check_not_empty, check_threads, check_block, check_grid, check_launch_bound, check_shared_memory,
                      check_registers, check_cooperative}) {
    if (Verdict broken = check(profile, launch)) return broken;
  }
  return {};
}

std::string to_string(const Dim3& shape) {
  if (shape.z != 1) return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z);
  return shape.y != 1 ? fmt::format("{} x {}", shape.x, shape.y) : std::to_string(shape.x);
}

}  // namespace warpwise::device
