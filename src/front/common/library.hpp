// What the fronts of libraries such as cuBLAS have in common.
#pragma once

#include "front/common/dispatch.hpp"

namespace warpwise::front {

// Runs `body(Call&)`. A library's failure is not the runtime's last error.
template <class Body>
core::Status serve_library(const char* name, const Body& body) {
  const core::Status before = last_error();
  const core::Status status = dispatch(name, AfterError::kWorks, body);
  last_error() = before;
  return status;
}

// For the calls that give one part of a library's version. Returns whether there is such a part.
inline bool give_version_part(int part, int* value, const std::array<int, 3>& version) {
  const bool valid = part >= 0 && part < 3 && value != nullptr;
  if (valid) *value = version[part];
  return valid;
}

}  // namespace warpwise::front
