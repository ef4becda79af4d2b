// What nvcc's --default-stream per-thread calls: the same functions, with the null stream meaning the thread's own.
#include "front/cudart/api.hpp"
#include "front/cudart/registration.hpp"

namespace {

template <auto kFunction, class... Parameters>
cudaError_t with_own_stream(Parameters... arguments) {
  warpwise::front::next_call().per_thread_default = true;
  return kFunction(arguments...);
}

}  // namespace

// An indirect function takes its parameters from the header, so they need not be spelt out again.
#define WARPWISE_TWIN(name, suffix)                                                                  \
  extern "C" __attribute__((no_sanitize("address", "undefined"))) decltype(name)* resolve_##name() { \
    return with_own_stream<name>;                                                                    \
  }                                                                                                  \
  WARPWISE_EXPORT decltype(name) name##_##suffix __attribute__((ifunc("resolve_" #name)));

WARPWISE_TWIN(__cudaLaunchKernel, ptsz)
WARPWISE_TWIN(cudaEventRecordWithFlags, ptsz)
WARPWISE_TWIN(cudaEventRecord, ptsz)
WARPWISE_TWIN(cudaFreeAsync, ptsz)
WARPWISE_TWIN(cudaGetDriverEntryPoint, ptsz)
WARPWISE_TWIN(cudaGetDriverEntryPointByVersion, ptsz)
WARPWISE_TWIN(cudaGraphInstantiateWithParams, ptsz)
WARPWISE_TWIN(cudaGraphLaunch, ptsz)
WARPWISE_TWIN(cudaGraphUpload, ptsz)
WARPWISE_TWIN(cudaLaunchCooperativeKernel, ptsz)
WARPWISE_TWIN(cudaLaunchHostFunc, ptsz)
WARPWISE_TWIN(cudaLaunchKernelExC, ptsz)
WARPWISE_TWIN(cudaLaunchKernel, ptsz)
WARPWISE_TWIN(cudaMallocAsync, ptsz)
WARPWISE_TWIN(cudaMallocFromPoolAsync, ptsz)
WARPWISE_TWIN(cudaMemPrefetchAsync, ptsz)
WARPWISE_TWIN(cudaMemcpy2DArrayToArray, ptds)
WARPWISE_TWIN(cudaMemcpy2DAsync, ptsz)
WARPWISE_TWIN(cudaMemcpy2DFromArrayAsync, ptsz)
WARPWISE_TWIN(cudaMemcpy2DFromArray, ptds)
WARPWISE_TWIN(cudaMemcpy2DToArrayAsync, ptsz)
WARPWISE_TWIN(cudaMemcpy2DToArray, ptds)
WARPWISE_TWIN(cudaMemcpy2D, ptds)
WARPWISE_TWIN(cudaMemcpy3DAsync, ptsz)
WARPWISE_TWIN(cudaMemcpy3DPeerAsync, ptsz)
WARPWISE_TWIN(cudaMemcpy3DPeer, ptds)
WARPWISE_TWIN(cudaMemcpy3D, ptds)
WARPWISE_TWIN(cudaMemcpyArrayToArray, ptds)
WARPWISE_TWIN(cudaMemcpyAsync, ptsz)
WARPWISE_TWIN(cudaMemcpyBatchAsync, ptsz)
WARPWISE_TWIN(cudaMemcpyFromArrayAsync, ptsz)
WARPWISE_TWIN(cudaMemcpyFromArray, ptds)
WARPWISE_TWIN(cudaMemcpyFromSymbolAsync, ptsz)
WARPWISE_TWIN(cudaMemcpyFromSymbol, ptds)
WARPWISE_TWIN(cudaMemcpyToArrayAsync, ptsz)
WARPWISE_TWIN(cudaMemcpyToArray, ptds)
WARPWISE_TWIN(cudaMemcpyToSymbolAsync, ptsz)
WARPWISE_TWIN(cudaMemcpyToSymbol, ptds)
WARPWISE_TWIN(cudaMemcpy, ptds)
WARPWISE_TWIN(cudaMemset2DAsync, ptsz)
WARPWISE_TWIN(cudaMemset2D, ptds)
WARPWISE_TWIN(cudaMemset3DAsync, ptsz)
WARPWISE_TWIN(cudaMemset3D, ptds)
WARPWISE_TWIN(cudaMemsetAsync, ptsz)
WARPWISE_TWIN(cudaMemset, ptds)
WARPWISE_TWIN(cudaStreamAddCallback, ptsz)
WARPWISE_TWIN(cudaStreamAttachMemAsync, ptsz)
WARPWISE_TWIN(cudaStreamBeginCaptureToGraph, ptsz)
WARPWISE_TWIN(cudaStreamBeginCapture, ptsz)
WARPWISE_TWIN(cudaStreamCopyAttributes, ptsz)
WARPWISE_TWIN(cudaStreamEndCapture, ptsz)
WARPWISE_TWIN(cudaStreamGetAttribute, ptsz)
WARPWISE_TWIN(cudaStreamGetCaptureInfo, ptsz)
WARPWISE_TWIN(cudaStreamGetDevice, ptsz)
WARPWISE_TWIN(cudaStreamGetFlags, ptsz)
WARPWISE_TWIN(cudaStreamGetId, ptsz)
WARPWISE_TWIN(cudaStreamGetPriority, ptsz)
WARPWISE_TWIN(cudaStreamIsCapturing, ptsz)
WARPWISE_TWIN(cudaStreamQuery, ptsz)
WARPWISE_TWIN(cudaStreamSetAttribute, ptsz)
WARPWISE_TWIN(cudaStreamSynchronize, ptsz)
WARPWISE_TWIN(cudaStreamUpdateCaptureDependencies, ptsz)
WARPWISE_TWIN(cudaStreamWaitEvent, ptsz)
