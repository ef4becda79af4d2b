// The calls whose name, parameters or structures were different in CUDA 12. Every other call serves both releases.
#include "front/cudart/api.hpp"
#include "front/cudart/properties.hpp"
#include "front/cudart/registration.hpp"

using namespace warpwise::cudart;

// Exports `function`, which is defined next, as CUDA 12's `name`.
#define WARPWISE_AS(name, function) asm(".symver " #function ", " #name "@libcudart.so.12");
#define WARPWISE_CUDA_12(name) WARPWISE_AS(name, name##_12) WARPWISE_EXPORT cudaError_t name##_12
// The same for a call that has a twin whose null stream is the thread's own.
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` brings its own.
#define WARPWISE_CUDA_12_STREAM(name, parameters, call)     \
  WARPWISE_CUDA_12(name) parameters { return call; }        \
  WARPWISE_CUDA_12(name##_ptsz) parameters {                \
    warpwise::front::next_call().per_thread_default = true; \
    return call;                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace {

constexpr int kLastCuda12 = 12090;

cudaMemLocation location_of(int device) {
  return device == cudaCpuDeviceId ? cudaMemLocation{cudaMemLocationTypeHost}
                                   : cudaMemLocation{cudaMemLocationTypeDevice, device};
}

}  // namespace

WARPWISE_AS(__cudaRegisterFatBinary, register_module_12)
WARPWISE_EXPORT void** register_module_12(void* wrapper) { return register_module(wrapper, true); }

WARPWISE_CUDA_12(cudaRuntimeGetVersion)(int* version) {
  return serve_despite_errors([&](Call&) { given(version) = kLastCuda12; }, "cudaRuntimeGetVersion");
}

WARPWISE_CUDA_12(cudaGetDeviceProperties_v2)(void* properties, int device) {
  const auto describe = [&](Call& call) {
    write_properties(call.device(device), &given(static_cast<char*>(properties)), true);
  };
  return serve_despite_errors(describe, "cudaGetDeviceProperties");
}
WARPWISE_CUDA_12(cudaGetDeviceProperties)(void* properties, int device) {
  return cudaGetDeviceProperties_v2_12(properties, device);
}

WARPWISE_CUDA_12_STREAM(cudaGetDriverEntryPoint,
                        (const char* symbol, void** function, unsigned long long flags,
                         cudaDriverEntryPointQueryResult* found),
                        cudaGetDriverEntryPointByVersion(symbol, function, kLastCuda12, flags, found))

WARPWISE_CUDA_12(cudaThreadExit)() { return cudaDeviceReset(); }
WARPWISE_CUDA_12(cudaThreadSynchronize)() { return cudaDeviceSynchronize(); }
WARPWISE_CUDA_12(cudaThreadSetLimit)(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
WARPWISE_CUDA_12(cudaThreadGetLimit)(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
WARPWISE_CUDA_12(cudaThreadSetCacheConfig)(cudaFuncCache cache) { return cudaDeviceSetCacheConfig(cache); }
WARPWISE_CUDA_12(cudaThreadGetCacheConfig)(cudaFuncCache* cache) { return cudaDeviceGetCacheConfig(cache); }

WARPWISE_CUDA_12(cudaEventElapsedTime_v2)(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return cudaEventElapsedTime(milliseconds, start, stop);
}

WARPWISE_CUDA_12(cudaMemAdvise)(const void* pointer, size_t size, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, size, advice, location_of(device));
}
WARPWISE_CUDA_12(cudaMemAdvise_v2)
(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return cudaMemAdvise(pointer, size, advice, location);
}
WARPWISE_CUDA_12_STREAM(cudaMemPrefetchAsync, (const void* pointer, size_t size, int device, cudaStream_t stream),
                        cudaMemPrefetchAsync(pointer, size, location_of(device), 0, stream))
WARPWISE_CUDA_12_STREAM(cudaMemPrefetchAsync_v2,
                        (const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
                         cudaStream_t stream),
                        cudaMemPrefetchAsync(pointer, size, location, flags, stream))
WARPWISE_CUDA_12_STREAM(cudaMemcpyBatchAsync,
                        (void** to, void** from, size_t* sizes, size_t count, cudaMemcpyAttributes* attributes,
                         size_t* first_uses, size_t attribute_count, size_t* /*failed*/, cudaStream_t stream),
                        cudaMemcpyBatchAsync(to, from, sizes, count, attributes, first_uses, attribute_count, stream))

WARPWISE_CUDA_12_STREAM(cudaStreamGetCaptureInfo,
                        (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id),
                        cudaStreamGetCaptureInfo(stream, status, id))
WARPWISE_CUDA_12_STREAM(cudaStreamGetCaptureInfo_v2,
                        (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                         cudaGraph_t* graph, const cudaGraphNode_t** nodes, size_t* count),
                        cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, nullptr, count))
WARPWISE_CUDA_12_STREAM(cudaStreamGetCaptureInfo_v3,
                        (cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                         cudaGraph_t* graph, const cudaGraphNode_t** nodes, const cudaGraphEdgeData** edges,
                         size_t* count),
                        cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, edges, count))
WARPWISE_CUDA_12_STREAM(cudaStreamUpdateCaptureDependencies,
                        (cudaStream_t stream, cudaGraphNode_t* nodes, size_t count, unsigned flags),
                        cudaStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags))
WARPWISE_CUDA_12_STREAM(cudaStreamUpdateCaptureDependencies_v2,
                        (cudaStream_t stream, cudaGraphNode_t* nodes, const cudaGraphEdgeData* edges, size_t count,
                         unsigned flags),
                        cudaStreamUpdateCaptureDependencies(stream, nodes, edges, count, flags))

WARPWISE_CUDA_12(cudaGraphAddNode)
(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
 cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}
WARPWISE_CUDA_12(cudaGraphAddNode_v2)
(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, const cudaGraphEdgeData* edges, size_t count,
 cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, edges, count, parameters);
}
WARPWISE_CUDA_12(cudaGraphAddDependencies)
(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}
WARPWISE_CUDA_12(cudaGraphAddDependencies_v2)
(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
 size_t count) {
  return cudaGraphAddDependencies(graph, from, to, edges, count);
}
WARPWISE_CUDA_12(cudaGraphRemoveDependencies)
(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}
WARPWISE_CUDA_12(cudaGraphRemoveDependencies_v2)
(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
 size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, edges, count);
}
WARPWISE_CUDA_12(cudaGraphGetEdges)(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}
WARPWISE_CUDA_12(cudaGraphGetEdges_v2)
(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges, size_t* count) {
  return cudaGraphGetEdges(graph, from, to, edges, count);
}
WARPWISE_CUDA_12(cudaGraphNodeGetDependencies)(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}
WARPWISE_CUDA_12(cudaGraphNodeGetDependencies_v2)
(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges, size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, edges, count);
}
WARPWISE_CUDA_12(cudaGraphNodeGetDependentNodes)(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}
WARPWISE_CUDA_12(cudaGraphNodeGetDependentNodes_v2)
(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges, size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, edges, count);
}
