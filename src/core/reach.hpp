// Which memory the kernels of a device may use: its own, the host's, and its peers' where the program has allowed that.
#pragma once

#include "checks/host/reach.hpp"
#include "core/device.hpp"

namespace warpwise::core {

// Empty while every device can reach all memory. It may be asked from any thread while a launch runs.
checks::host::ReachMap reach_of(const Device& device);

}  // namespace warpwise::core
