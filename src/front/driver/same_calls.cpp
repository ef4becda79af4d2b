// Calls that work as their twins in the runtime do
#include <algorithm>
#include <bit>

#include "front/driver/api.hpp"

namespace {

template <size_t kSize>
struct Name {
  constexpr Name(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }
  char text[kSize]{};
};

// An argument must have the same size in both APIs.
template <class... Wanted, class... Given>
cudaError_t call_with(cudaError_t (*function)(Wanted...), Given... arguments) {
  return function(std::bit_cast<Wanted>(arguments)...);  // NOLINT(bugprone-bitwise-pointer-cast): some are enums.
}

template <Name kName, auto kFunction, class... Parameters>
CUresult renamed(Parameters... arguments) {
  return warpwise::driver::through_runtime([&] { return call_with(kFunction, arguments...); }, kName.text);
}

}  // namespace

// An indirect function takes its parameters from the header, so they need not be spelt out again.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define WARPWISE_SAME(name, runtime)                                                                 \
  extern "C" __attribute__((no_sanitize("address", "undefined"))) decltype(name)* resolve_##name() { \
    return renamed<#name, runtime>;                                                                  \
  }                                                                                                  \
  WARPWISE_EXPORT decltype(name) name __attribute__((ifunc("resolve_" #name)));
// NOLINTEND(bugprone-macro-parentheses)

WARPWISE_SAME(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer)
WARPWISE_SAME(cuDeviceGetAttribute, cudaDeviceGetAttribute)
WARPWISE_SAME(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId)
WARPWISE_SAME(cuDeviceGetCount, cudaGetDeviceCount)
WARPWISE_SAME(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute)
WARPWISE_SAME(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId)

WARPWISE_SAME(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig)
WARPWISE_SAME(cuCtxGetLimit, cudaDeviceGetLimit)
WARPWISE_SAME(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig)
WARPWISE_SAME(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange)
WARPWISE_SAME(cuCtxResetPersistingL2Cache, cudaCtxResetPersistingL2Cache)
WARPWISE_SAME(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig)
WARPWISE_SAME(cuCtxSetLimit, cudaDeviceSetLimit)
WARPWISE_SAME(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig)
WARPWISE_SAME(cuCtxSynchronize, cudaDeviceSynchronize)

WARPWISE_SAME(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels)
WARPWISE_SAME(cuLibraryGetGlobal, cudaLibraryGetGlobal)
WARPWISE_SAME(cuLibraryGetKernel, cudaLibraryGetKernel)
WARPWISE_SAME(cuLibraryGetKernelCount, cudaLibraryGetKernelCount)
WARPWISE_SAME(cuLibraryGetManaged, cudaLibraryGetManaged)
WARPWISE_SAME(cuLibraryLoadData, cudaLibraryLoadData)
WARPWISE_SAME(cuLibraryLoadFromFile, cudaLibraryLoadFromFile)
WARPWISE_SAME(cuLibraryUnload, cudaLibraryUnload)

WARPWISE_SAME(cuFuncGetName, cudaFuncGetName)
WARPWISE_SAME(cuFuncGetParamInfo, cudaFuncGetParamInfo)
WARPWISE_SAME(cuFuncSetAttribute, cudaFuncSetAttribute)
WARPWISE_SAME(cuFuncSetCacheConfig, cudaFuncSetCacheConfig)
WARPWISE_SAME(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig)
WARPWISE_SAME(cuKernelGetName, cudaFuncGetName)
WARPWISE_SAME(cuKernelGetParamInfo, cudaFuncGetParamInfo)
WARPWISE_SAME(cuLaunchHostFunc, cudaLaunchHostFunc)
WARPWISE_SAME(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock)
WARPWISE_SAME(cuOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessor)
WARPWISE_SAME(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
              cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)

WARPWISE_SAME(cuMemAdvise_v2, cudaMemAdvise)
WARPWISE_SAME(cuMemAllocHost_v2, cudaMallocHost)
WARPWISE_SAME(cuMemAllocManaged, cudaMallocManaged)
WARPWISE_SAME(cuMemFreeHost, cudaFreeHost)
WARPWISE_SAME(cuMemFree_v2, cudaFree)
WARPWISE_SAME(cuMemGetInfo_v2, cudaMemGetInfo)
WARPWISE_SAME(cuMemHostAlloc, cudaHostAlloc)
WARPWISE_SAME(cuMemHostGetDevicePointer_v2, cudaHostGetDevicePointer)
WARPWISE_SAME(cuMemHostGetFlags, cudaHostGetFlags)
WARPWISE_SAME(cuMemHostRegister_v2, cudaHostRegister)
WARPWISE_SAME(cuMemHostUnregister, cudaHostUnregister)
WARPWISE_SAME(cuMemPrefetchAsync_v2, cudaMemPrefetchAsync)
WARPWISE_SAME(cuMemcpyBatchAsync_v2, cudaMemcpyBatchAsync)

WARPWISE_SAME(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool)
WARPWISE_SAME(cuDeviceGetGraphMemAttribute, cudaDeviceGetGraphMemAttribute)
WARPWISE_SAME(cuDeviceGetMemPool, cudaDeviceGetMemPool)
WARPWISE_SAME(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim)
WARPWISE_SAME(cuDeviceSetGraphMemAttribute, cudaDeviceSetGraphMemAttribute)
WARPWISE_SAME(cuDeviceSetMemPool, cudaDeviceSetMemPool)
WARPWISE_SAME(cuMemAllocAsync, cudaMallocAsync)
WARPWISE_SAME(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync)
WARPWISE_SAME(cuMemFreeAsync, cudaFreeAsync)
WARPWISE_SAME(cuMemGetDefaultMemPool, cudaMemGetDefaultMemPool)
WARPWISE_SAME(cuMemGetMemPool, cudaMemGetMemPool)
WARPWISE_SAME(cuMemPoolCreate, cudaMemPoolCreate)
WARPWISE_SAME(cuMemPoolDestroy, cudaMemPoolDestroy)
WARPWISE_SAME(cuMemPoolGetAccess, cudaMemPoolGetAccess)
WARPWISE_SAME(cuMemPoolGetAttribute, cudaMemPoolGetAttribute)
WARPWISE_SAME(cuMemPoolSetAccess, cudaMemPoolSetAccess)
WARPWISE_SAME(cuMemPoolSetAttribute, cudaMemPoolSetAttribute)
WARPWISE_SAME(cuMemPoolTrimTo, cudaMemPoolTrimTo)
WARPWISE_SAME(cuMemSetMemPool, cudaMemSetMemPool)

WARPWISE_SAME(cuArrayDestroy, cudaFreeArray)
WARPWISE_SAME(cuMipmappedArrayDestroy, cudaFreeMipmappedArray)
WARPWISE_SAME(cuMipmappedArrayGetLevel, cudaGetMipmappedArrayLevel)
WARPWISE_SAME(cuSurfObjectDestroy, cudaDestroySurfaceObject)
WARPWISE_SAME(cuTexObjectDestroy, cudaDestroyTextureObject)
WARPWISE_SAME(cuTexObjectGetResourceViewDesc, cudaGetTextureObjectResourceViewDesc)

WARPWISE_SAME(cuEventCreate, cudaEventCreateWithFlags)
WARPWISE_SAME(cuEventDestroy, cudaEventDestroy)
WARPWISE_SAME(cuEventDestroy_v2, cudaEventDestroy)
WARPWISE_SAME(cuEventElapsedTime, cudaEventElapsedTime)
WARPWISE_SAME(cuEventElapsedTime_v2, cudaEventElapsedTime)
WARPWISE_SAME(cuEventQuery, cudaEventQuery)
WARPWISE_SAME(cuEventRecord, cudaEventRecord)
WARPWISE_SAME(cuEventRecordWithFlags, cudaEventRecordWithFlags)
WARPWISE_SAME(cuEventSynchronize, cudaEventSynchronize)
WARPWISE_SAME(cuStreamAddCallback, cudaStreamAddCallback)
WARPWISE_SAME(cuStreamAttachMemAsync, cudaStreamAttachMemAsync)
WARPWISE_SAME(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph)
WARPWISE_SAME(cuStreamBeginCapture_v2, cudaStreamBeginCapture)
WARPWISE_SAME(cuStreamCopyAttributes, cudaStreamCopyAttributes)
WARPWISE_SAME(cuStreamCreate, cudaStreamCreateWithFlags)
WARPWISE_SAME(cuStreamCreateWithPriority, cudaStreamCreateWithPriority)
WARPWISE_SAME(cuStreamDestroy, cudaStreamDestroy)
WARPWISE_SAME(cuStreamDestroy_v2, cudaStreamDestroy)
WARPWISE_SAME(cuStreamEndCapture, cudaStreamEndCapture)
WARPWISE_SAME(cuStreamGetAttribute, cudaStreamGetAttribute)
WARPWISE_SAME(cuStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo)
WARPWISE_SAME(cuStreamGetDevice, cudaStreamGetDevice)
WARPWISE_SAME(cuStreamGetFlags, cudaStreamGetFlags)
WARPWISE_SAME(cuStreamGetId, cudaStreamGetId)
WARPWISE_SAME(cuStreamGetPriority, cudaStreamGetPriority)
WARPWISE_SAME(cuStreamIsCapturing, cudaStreamIsCapturing)
WARPWISE_SAME(cuStreamQuery, cudaStreamQuery)
WARPWISE_SAME(cuStreamSetAttribute, cudaStreamSetAttribute)
WARPWISE_SAME(cuStreamSynchronize, cudaStreamSynchronize)
WARPWISE_SAME(cuStreamUpdateCaptureDependencies_v2, cudaStreamUpdateCaptureDependencies)
WARPWISE_SAME(cuStreamWaitEvent, cudaStreamWaitEvent)
WARPWISE_SAME(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode)

WARPWISE_SAME(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode)
WARPWISE_SAME(cuGraphAddDependencies_v2, cudaGraphAddDependencies)
WARPWISE_SAME(cuGraphAddEmptyNode, cudaGraphAddEmptyNode)
WARPWISE_SAME(cuGraphAddEventRecordNode, cudaGraphAddEventRecordNode)
WARPWISE_SAME(cuGraphAddEventWaitNode, cudaGraphAddEventWaitNode)
WARPWISE_SAME(cuGraphAddHostNode, cudaGraphAddHostNode)
WARPWISE_SAME(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode)
WARPWISE_SAME(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode)
WARPWISE_SAME(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph)
WARPWISE_SAME(cuGraphClone, cudaGraphClone)
WARPWISE_SAME(cuGraphCreate, cudaGraphCreate)
WARPWISE_SAME(cuGraphDebugDotPrint, cudaGraphDebugDotPrint)
WARPWISE_SAME(cuGraphDestroy, cudaGraphDestroy)
WARPWISE_SAME(cuGraphDestroyNode, cudaGraphDestroyNode)
WARPWISE_SAME(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent)
WARPWISE_SAME(cuGraphEventRecordNodeSetEvent, cudaGraphEventRecordNodeSetEvent)
WARPWISE_SAME(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent)
WARPWISE_SAME(cuGraphEventWaitNodeSetEvent, cudaGraphEventWaitNodeSetEvent)
WARPWISE_SAME(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams)
WARPWISE_SAME(cuGraphExecDestroy, cudaGraphExecDestroy)
WARPWISE_SAME(cuGraphExecEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent)
WARPWISE_SAME(cuGraphExecEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent)
WARPWISE_SAME(cuGraphExecGetFlags, cudaGraphExecGetFlags)
WARPWISE_SAME(cuGraphExecHostNodeSetParams, cudaGraphExecHostNodeSetParams)
WARPWISE_SAME(cuGraphExecUpdate_v2, cudaGraphExecUpdate)
WARPWISE_SAME(cuGraphGetEdges_v2, cudaGraphGetEdges)
WARPWISE_SAME(cuGraphGetNodes, cudaGraphGetNodes)
WARPWISE_SAME(cuGraphGetRootNodes, cudaGraphGetRootNodes)
WARPWISE_SAME(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams)
WARPWISE_SAME(cuGraphHostNodeSetParams, cudaGraphHostNodeSetParams)
WARPWISE_SAME(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags)
WARPWISE_SAME(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams)
WARPWISE_SAME(cuGraphKernelNodeCopyAttributes, cudaGraphKernelNodeCopyAttributes)
WARPWISE_SAME(cuGraphKernelNodeGetAttribute, cudaGraphKernelNodeGetAttribute)
WARPWISE_SAME(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute)
WARPWISE_SAME(cuGraphLaunch, cudaGraphLaunch)
WARPWISE_SAME(cuGraphMemAllocNodeGetParams, cudaGraphMemAllocNodeGetParams)
WARPWISE_SAME(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams)
WARPWISE_SAME(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams)
WARPWISE_SAME(cuGraphMemsetNodeSetParams, cudaGraphMemsetNodeSetParams)
WARPWISE_SAME(cuGraphNodeFindInClone, cudaGraphNodeFindInClone)
WARPWISE_SAME(cuGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies)
WARPWISE_SAME(cuGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes)
WARPWISE_SAME(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled)
WARPWISE_SAME(cuGraphNodeGetType, cudaGraphNodeGetType)
WARPWISE_SAME(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled)
WARPWISE_SAME(cuGraphReleaseUserObject, cudaGraphReleaseUserObject)
WARPWISE_SAME(cuGraphRemoveDependencies_v2, cudaGraphRemoveDependencies)
WARPWISE_SAME(cuGraphRetainUserObject, cudaGraphRetainUserObject)
WARPWISE_SAME(cuGraphUpload, cudaGraphUpload)
WARPWISE_SAME(cuUserObjectCreate, cudaUserObjectCreate)
WARPWISE_SAME(cuUserObjectRelease, cudaUserObjectRelease)
WARPWISE_SAME(cuUserObjectRetain, cudaUserObjectRetain)
