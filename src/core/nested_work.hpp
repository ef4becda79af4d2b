// Work that is decided on the device: the grids that a kernel launches, and the bodies of conditional nodes.
#pragma once

#include "core/graph.hpp"

namespace warpwise::core {

// The value that steers a conditional node.
struct Condition : Handled {
  static constexpr const char* kNoun = "a conditional handle";
  static constexpr Status kInvalid = Status::kInvalidValue;

  using Handled::Handled;

  uint32_t value = 0;
  std::optional<uint32_t> default_value;  // Taken whenever its graph starts.
};

// For a kernel that calls the device runtime, or a conditional node. It ends when all that it has started has ended.
std::unique_ptr<Job> nested_job(Device& device, Command command, const Source& source);

}  // namespace warpwise::core
