// NVIDIA's declarations of the functions that this library defines and exports.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

static_assert(CUDART_VERSION / 1000 == 13, "the runtime is built from the headers of CUDA 13");

#define WARPWISE_EXPORT extern "C" __attribute__((visibility("default")))
