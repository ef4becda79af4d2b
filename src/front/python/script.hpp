// A Python script's part in every call of CUDA.
#pragma once

#include "front/common/dispatch.hpp"

namespace warpwise::python {

// From now on the core may call Python while it holds its own lock, so no thread may enter it holding Python's.
void expect_callbacks();

// Runs `body(Call&)` as a call named `name`, and returns CUDA's status.
template <class Body>
int serve(const char* name, const Body& body) {
  return static_cast<int>(front::dispatch(name, front::AfterError::kFails, body));
}

// The names of this library's own calls that need no line.
inline constexpr const char *kQuery = "a query", *kRelease = "the release of an array";

}  // namespace warpwise::python
