// The runtime's arguments as commands of the core.
#pragma once

#include "core/launch.hpp"
#include "core/transfer.hpp"
#include "front/cudart/api.hpp"

namespace warpwise::cudart {

Copy linear_copy(void* to, const void* from, size_t count, cudaMemcpyKind kind);
Copy copy_to_symbol(Call& call, const void* symbol, const void* from, size_t count, size_t offset, cudaMemcpyKind kind);
Copy copy_from_symbol(Call& call, void* to, const void* symbol, size_t count, size_t offset, cudaMemcpyKind kind);
Copy copy_3d(Call& call, const cudaMemcpy3DParms& parameters);
// What cudaGraphMemcpyNodeGetParams says of it.
cudaMemcpy3DParms parameters_of(const Copy& copy);

// Makes the bodies, and gives the program their handles.
Conditional conditional_of(Call& call, cudaConditionalNodeParams& parameters);

// Without a context, the attributes of a kernel are those that it has on the first device.
Function& function_of(Call& call, const void* kernel);
// `extra` is the driver's list of options, of which one holds packed arguments.
LaunchCall launch_call(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                       void** extra = nullptr);
// Attributes that tune caches and priorities change no result and are passed over.
void apply_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value, LaunchCall& request);
void launch_with_attributes(Call& call, LaunchCall request, const cudaLaunchConfig_t& config);
cudaFuncAttributes attributes_of(const Function& function);

// Waits for the devices first.
void unload(Call& call, Library& library);

}  // namespace warpwise::cudart
