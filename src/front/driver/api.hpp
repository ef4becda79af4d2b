// NVIDIA's declarations of the functions that this library defines and exports, and how each reaches the core.
//
// The two APIs share their handles, their statuses and most of their flags. So where the runtime has the same call, the
// driver's goes through that one, under its own name and its own rules for the current context.
#pragma once

#include "front/cudart/commands.hpp"

// This shows every version of a function under the name that it is linked by: cuMemAlloc_v2.
#define __CUDA_API_VERSION_INTERNAL
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

namespace warpwise::driver {

using namespace core;

// `body()` makes one call of the runtime.
template <class Body>
CUresult through_runtime(const Body& body, const char* name = __builtin_FUNCTION()) {
  front::next_call().driver_name = name;
  return static_cast<CUresult>(body());
}

// Runs `body(Call&)`, unless a kernel's error has come to light.
template <class Body>
CUresult serve(const Body& body, const char* name = __builtin_FUNCTION()) {
  return through_runtime([&] { return cudart::serve(body, name); }, name);
}

template <class Body>
CUresult serve_despite_errors(const Body& body, const char* name = __builtin_FUNCTION()) {
  return through_runtime([&] { return cudart::serve_despite_errors(body, name); }, name);
}

inline void** as_pointer(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }

// An argument in the runtime's form. Null stays null, for the runtime to refuse.
template <class Runtime>
class Translated {
 public:
  template <class Driver, class Translate>
  Translated(const Driver* given, Translate translate) {
    if (given != nullptr) value_ = translate(*given);
  }
  operator Runtime*() { return value_ ? &*value_ : nullptr; }

 private:
  std::optional<Runtime> value_;
};

cudaLaunchConfig_t to_runtime(const CUlaunchConfig& config);
cudaMemcpy3DParms to_runtime(const CUDA_MEMCPY3D& copy);
CUDA_MEMCPY3D to_driver(const cudaMemcpy3DParms& copy);

}  // namespace warpwise::driver
