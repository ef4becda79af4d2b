// Programmatic dependent launch: a kernel that may start before the one ahead of it in its stream has ended.
#pragma once

#include <vector>

#include "engine/code/kernel.hpp"

namespace warpwise::checks::host {

// For each site, whether it is sure to run before cudaGridDependencySynchronize has had any effect on its thread.
std::vector<bool> sites_before_wait(const engine::Kernel& kernel);
// Whether the kernel can let its dependent start while its own threads still run.
bool releases_dependent_early(const engine::Kernel& kernel);

}  // namespace warpwise::checks::host
