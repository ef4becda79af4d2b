#pragma once

#include <optional>

#include "device/shape.hpp"
#include "perf/observations.hpp"

namespace warpwise::perf {

// Learns what it can from one more request of an instruction. All must be of one block, whose shape is given.
void note_strides(const engine::Access& access, device::Dim3 block, std::optional<Strides>& strides);

}  // namespace warpwise::perf
