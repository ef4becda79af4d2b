#include "warpwise/detail/arguments.hpp"
#include "warpwise/detail/workspace_layout.hpp"
#include "warpwise/warpwise.h"

cudaError_t warpwise_workspace_create(warpwise_workspace** workspace) {
  return workspace == nullptr ? cudaErrorInvalidValue : warpwise::detail::create_workspace(workspace);
}

cudaError_t warpwise_workspace_destroy(warpwise_workspace* workspace) { return cudaFree(workspace); }

size_t warpwise_workspace_bytes() { return sizeof(warpwise_workspace); }

cudaError_t warpwise_workspace_place(warpwise_workspace** workspace, void* memory, size_t bytes, cudaStream_t stream) {
  auto* const placed = static_cast<warpwise_workspace*>(memory);
  if (workspace == nullptr || !warpwise::detail::is_object(placed) || bytes < sizeof(warpwise_workspace)) {
    return cudaErrorInvalidValue;
  }
  const cudaError_t status = cudaMemsetAsync(memory, 0, sizeof(warpwise_workspace), stream);
  *workspace = status == cudaSuccess ? placed : nullptr;
  return status;
}
