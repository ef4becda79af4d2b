// One library call in a stream: its operands are judged, and then the host computes it.
#pragma once

#include "core/call.hpp"

namespace warpwise::core {

// `source.call` names it in findings and in the table of launches.
std::unique_ptr<Job> library_job(Device& device, LibraryCall command, const Source& source);

}  // namespace warpwise::core
