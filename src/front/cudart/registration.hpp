// What the code that nvcc generates calls, and the public headers do not declare.
#pragma once

#include "front/cudart/api.hpp"

namespace warpwise::cudart {

void** register_module(const void* wrapper, bool cuda12);

}  // namespace warpwise::cudart

WARPWISE_EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                               size_t shared_bytes, cudaStream_t stream);
