// The source lines of this process's own code, from its debug information.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/finding.hpp"

namespace warpwise::report {

struct SourceFrame {
  std::string function;  // Unqualified: "scale<float>".
  Location location;
};

// The function that holds the instruction at `address`, then each one that it was inlined into. Empty for code without
// debug information and for warpwise's own libraries. Safe from several threads.
const std::vector<SourceFrame>& source_frames(uintptr_t address);

}  // namespace warpwise::report
