#include "core/clusters.hpp"

#include <fmt/core.h>

#include "core/device.hpp"
#include "device/clusters.hpp"

namespace warpwise::core {
namespace {

std::string spell_cluster(device::Dim3 shape) { return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z); }

report::Finding bad_cluster(std::string message, std::string help) {
  return {.kind = report::Kind::kInvalidLaunch, .message = std::move(message), .help = std::move(help)};
}

}  // namespace

std::optional<device::Dim3> required_cluster(const Function& function) {
  const auto [x, y, z] = function.cluster_sides;
  if (x != 0 || y != 0 || z != 0) return device::Dim3{x, y, z};
  return engine::required_cluster(*function.kernel->entry);
}

bool needs_cluster(const Function& function) { return function.kernel->entry->directives.contains("explicitcluster"); }

// Code that the chosen card is too old for runs as it would on Hopper.
uint32_t largest_cluster(const Function& function) {
  const device::Architecture& architecture = function.module.device.profile.architecture;
  const bool too_old = architecture.major < 9 && function.kernel->module->target >= 90;
  return too_old ? device::kPortableClusterBlocks
                 : device::largest_cluster(architecture, function.allows_large_clusters);
}

std::optional<device::Dim3> cluster_of(const Function& function, std::optional<device::Dim3> asked) {
  return asked && *asked != device::Dim3{0, 0, 0} ? asked : required_cluster(function);
}

std::optional<report::Finding> check_cluster(const Function& function, device::Dim3 grid,
                                             std::optional<device::Dim3> asked) {
  const std::optional<device::Dim3> shape = cluster_of(function, asked), required = required_cluster(function);
  if (!shape) return std::nullopt;
  const std::string cluster = fmt::format("a cluster of {} blocks", spell_cluster(*shape));
  if (required && *shape != *required) {
    return bad_cluster(fmt::format("asks for {}, but the kernel requires {}", cluster, spell_cluster(*required)),
                       "leave the launch attribute out, or give it the shape in __cluster_dims__");
  }
  const auto bound = function.kernel->entry->directives.find("maxclusterrank");
  const bool bounded = bound != function.kernel->entry->directives.end() && !bound->second.empty();
  const uint32_t most = bounded ? std::min(bound->second[0], largest_cluster(function)) : largest_cluster(function);
  if (std::ranges::max(device::extents(*shape)) > most || shape->volume() > most || shape->volume() == 0) {
    return bad_cluster(
        fmt::format("asks for {}, but this kernel's may have from 1 to {}", cluster, most),
        most == 1
            ? "clusters need compute capability 9.0: choose such a card with --device"
            : "use a smaller cluster; one of 9 to 16 blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed");
  }
  if (grid.x % shape->x == 0 && grid.y % shape->y == 0 && grid.z % shape->z == 0) return std::nullopt;
  return bad_cluster(fmt::format("has a grid of {} blocks, which {} does not divide", spell_cluster(grid), cluster),
                     "the grid counts blocks, not clusters: round each side up to a multiple of the cluster's");
}

}  // namespace warpwise::core
