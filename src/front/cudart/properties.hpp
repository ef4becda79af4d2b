// A device in the words of the runtime API.
#pragma once

#include "front/cudart/api.hpp"

namespace warpwise::cudart {

int64_t attribute_of(const Device& device, cudaDeviceAttr attribute);
cudaUUID_t uuid_of(const Device& device);

// Fills a cudaDeviceProp as CUDA 13 or CUDA 12 lays it out.
void write_properties(const Device& device, void* properties, bool cuda12);

}  // namespace warpwise::cudart
