// A profile in the words of the runtime API.
#pragma once

#include "device/profile.hpp"
#include "runtime/cuda_api.hpp"

namespace warpwise::runtime {

int64_t attribute_of(const device::Profile& profile, cudaDeviceAttr attribute);

// Fills a cudaDeviceProp as CUDA 13 or CUDA 12 lays it out.
void write_properties(const device::Profile& profile, void* properties, bool cuda12);

}  // namespace warpwise::runtime
