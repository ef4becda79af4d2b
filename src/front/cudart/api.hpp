// NVIDIA's declarations of the functions that this library defines and exports, and how each reaches the core.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include "front/common/dispatch.hpp"

static_assert(CUDART_VERSION / 1000 == 13, "the runtime is built from the headers of CUDA 13");

namespace warpwise::cudart {

using namespace core;

// Runs `body(Call& call)`, unless a kernel's error has come to light.
template <class Body>
cudaError_t serve(const Body& body, const char* name = __builtin_FUNCTION()) {
  return static_cast<cudaError_t>(front::dispatch(name, front::AfterError::kFails, body));
}

template <class Body>
cudaError_t serve_despite_errors(const Body& body, const char* name = __builtin_FUNCTION()) {
  return static_cast<cudaError_t>(front::dispatch(name, front::AfterError::kWorks, body));
}

}  // namespace warpwise::cudart
