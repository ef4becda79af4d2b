// The shape of a launch's clusters, and whether the device can launch them.
#pragma once

#include <optional>

#include "core/modules.hpp"

namespace warpwise::core {

// The shape that the kernel was compiled for, or that its attributes were given.
std::optional<device::Dim3> required_cluster(const Function& function);
// Whether it was compiled to be launched in clusters only.
bool needs_cluster(const Function& function);
uint32_t largest_cluster(const Function& function);

// The launch's own shape, or else the kernel's.
std::optional<device::Dim3> cluster_of(const Function& function, std::optional<device::Dim3> asked);
// Why the device would not launch it.
std::optional<report::Finding> check_cluster(const Function& function, device::Dim3 grid,
                                             std::optional<device::Dim3> asked);

}  // namespace warpwise::core
