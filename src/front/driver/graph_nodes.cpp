// Graph nodes
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

// Several versions of the structure have these members.
template <class Runtime>
Runtime kernel_node(const auto& node) {
  return {node.func != nullptr ? static_cast<void*>(node.func) : node.kern,
          {node.gridDimX, node.gridDimY, node.gridDimZ},
          {node.blockDimX, node.blockDimY, node.blockDimZ},
          node.sharedMemBytes,
          node.kernelParams,
          node.extra};
}

Translated<cudaKernelNodeParams> translated(const CUDA_KERNEL_NODE_PARAMS* node) {
  return {node, [](const auto& given) { return kernel_node<cudaKernelNodeParams>(given); }};
}

Translated<cudaMemcpy3DParms> translated(const CUDA_MEMCPY3D* copy) {
  return {copy, [](const auto& given) { return to_runtime(given); }};
}

const cudaMemsetParams* translated(const CUDA_MEMSET_NODE_PARAMS* fill) {
  return reinterpret_cast<const cudaMemsetParams*>(fill);
}

// Only kernels and copies are described differently. Other kinds are passed in place, since some have outputs.
template <class Use>
CUresult with_any_node(CUgraphNodeParams* node, Use use, const char* name = __builtin_FUNCTION()) {
  CUgraphNodeParams copy{};
  if (node != nullptr && (node->type == CU_GRAPH_NODE_TYPE_KERNEL || node->type == CU_GRAPH_NODE_TYPE_MEMCPY)) {
    copy.type = node->type;
    auto& runtime = reinterpret_cast<cudaGraphNodeParams&>(copy);
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL) {
      runtime.kernel = kernel_node<cudaKernelNodeParamsV2>(node->kernel);
    } else {
      runtime.memcpy.copyParams = to_runtime(node->memcpy.copyParams);
    }
    node = &copy;
  }
  return through_runtime([&] { return use(reinterpret_cast<cudaGraphNodeParams*>(node)); }, name);
}

}  // namespace

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* edges,
                           size_t count, CUgraphNodeParams* parameters) {
  return with_any_node(parameters, [&](cudaGraphNodeParams* runtime) {
    return cudaGraphAddNode(node, graph, after, reinterpret_cast<const cudaGraphEdgeData*>(edges), count, runtime);
  });
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  return with_any_node(parameters, [&](cudaGraphNodeParams* runtime) { return cudaGraphNodeSetParams(node, runtime); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* parameters) {
  return with_any_node(
      parameters, [&](cudaGraphNodeParams* runtime) { return cudaGraphExecNodeSetParams(executable, node, runtime); });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return through_runtime([&] { return cudaGraphAddKernelNode(node, graph, after, count, translated(parameters)); });
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return through_runtime([&] { return cudaGraphKernelNodeSetParams(node, translated(parameters)); });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return through_runtime([&] { return cudaGraphExecKernelNodeSetParams(executable, node, translated(parameters)); });
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  cudaKernelNodeParams found{};
  const CUresult status =
      through_runtime([&] { return cudaGraphKernelNodeGetParams(node, parameters != nullptr ? &found : nullptr); });
  const auto [kernel, grid, block, shared_bytes, arguments, extra] = found;
  if (status == CUDA_SUCCESS)
    *parameters = {
        static_cast<CUfunction>(kernel), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, arguments};
  return status;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return through_runtime([&] { return cudaGraphAddMemcpyNode(node, graph, after, count, translated(copy)); });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  return through_runtime([&] { return cudaGraphMemcpyNodeSetParams(node, translated(copy)); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* copy,
                                        CUcontext /*context*/) {
  return through_runtime([&] { return cudaGraphExecMemcpyNodeSetParams(executable, node, translated(copy)); });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  cudaMemcpy3DParms found{};
  const CUresult status =
      through_runtime([&] { return cudaGraphMemcpyNodeGetParams(node, copy != nullptr ? &found : nullptr); });
  if (status == CUDA_SUCCESS) *copy = to_driver(found);
  return status;
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext /*context*/) {
  return through_runtime([&] { return cudaGraphAddMemsetNode(node, graph, after, count, translated(fill)); });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill,
                                        CUcontext /*context*/) {
  return through_runtime([&] { return cudaGraphExecMemsetNodeSetParams(executable, node, translated(fill)); });
}
