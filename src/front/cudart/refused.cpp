// The rest of the real library. Each links, and ends the run with its name if it is ever reached.
#include <fmt/core.h>

#include "front/common/dispatch.hpp"

namespace {

[[noreturn]] void refuse(const char* name, const char* feature) {
  warpwise::front::reporter().refuse(fmt::format("{} is not supported", name),
                                     fmt::format("warpwise does not simulate {}", feature));
}

constexpr const char* kInterop = "graphics and external resources";
constexpr const char* kProcesses = "memory shared between processes";
constexpr const char* kPrivate = "the undocumented interfaces of NVIDIA's own libraries";
constexpr const char* kSparse = "sparse and planar arrays";
constexpr const char* kOther = "rarely used calls such as this";

}  // namespace

#define WARPWISE_REFUSE(name, feature) \
  WARPWISE_EXPORT void name() { refuse(#name, feature); }

WARPWISE_REFUSE(cudaDestroyExternalMemory, kInterop)
WARPWISE_REFUSE(cudaDestroyExternalSemaphore, kInterop)
WARPWISE_REFUSE(cudaDeviceGetNvSciSyncAttributes, kInterop)
WARPWISE_REFUSE(cudaEGLStreamConsumerAcquireFrame, kInterop)
WARPWISE_REFUSE(cudaEGLStreamConsumerConnect, kInterop)
WARPWISE_REFUSE(cudaEGLStreamConsumerConnectWithFlags, kInterop)
WARPWISE_REFUSE(cudaEGLStreamConsumerDisconnect, kInterop)
WARPWISE_REFUSE(cudaEGLStreamConsumerReleaseFrame, kInterop)
WARPWISE_REFUSE(cudaEGLStreamProducerConnect, kInterop)
WARPWISE_REFUSE(cudaEGLStreamProducerDisconnect, kInterop)
WARPWISE_REFUSE(cudaEGLStreamProducerPresentFrame, kInterop)
WARPWISE_REFUSE(cudaEGLStreamProducerReturnFrame, kInterop)
WARPWISE_REFUSE(cudaEventCreateFromEGLSync, kInterop)
WARPWISE_REFUSE(cudaExternalMemoryGetMappedBuffer, kInterop)
WARPWISE_REFUSE(cudaExternalMemoryGetMappedMipmappedArray, kInterop)
WARPWISE_REFUSE(cudaGLGetDevices, kInterop)
WARPWISE_REFUSE(cudaGLMapBufferObject, kInterop)
WARPWISE_REFUSE(cudaGLMapBufferObjectAsync, kInterop)
WARPWISE_REFUSE(cudaGLRegisterBufferObject, kInterop)
WARPWISE_REFUSE(cudaGLSetBufferObjectMapFlags, kInterop)
WARPWISE_REFUSE(cudaGLSetGLDevice, kInterop)
WARPWISE_REFUSE(cudaGLUnmapBufferObject, kInterop)
WARPWISE_REFUSE(cudaGLUnmapBufferObjectAsync, kInterop)
WARPWISE_REFUSE(cudaGLUnregisterBufferObject, kInterop)
WARPWISE_REFUSE(cudaGraphAddExternalSemaphoresSignalNode, kInterop)
WARPWISE_REFUSE(cudaGraphAddExternalSemaphoresWaitNode, kInterop)
WARPWISE_REFUSE(cudaGraphExecExternalSemaphoresSignalNodeSetParams, kInterop)
WARPWISE_REFUSE(cudaGraphExecExternalSemaphoresWaitNodeSetParams, kInterop)
WARPWISE_REFUSE(cudaGraphExternalSemaphoresSignalNodeGetParams, kInterop)
WARPWISE_REFUSE(cudaGraphExternalSemaphoresSignalNodeSetParams, kInterop)
WARPWISE_REFUSE(cudaGraphExternalSemaphoresWaitNodeGetParams, kInterop)
WARPWISE_REFUSE(cudaGraphExternalSemaphoresWaitNodeSetParams, kInterop)
WARPWISE_REFUSE(cudaGraphicsEGLRegisterImage, kInterop)
WARPWISE_REFUSE(cudaGraphicsGLRegisterBuffer, kInterop)
WARPWISE_REFUSE(cudaGraphicsGLRegisterImage, kInterop)
WARPWISE_REFUSE(cudaGraphicsMapResources, kInterop)
WARPWISE_REFUSE(cudaGraphicsResourceGetMappedEglFrame, kInterop)
WARPWISE_REFUSE(cudaGraphicsResourceGetMappedMipmappedArray, kInterop)
WARPWISE_REFUSE(cudaGraphicsResourceGetMappedPointer, kInterop)
WARPWISE_REFUSE(cudaGraphicsResourceSetMapFlags, kInterop)
WARPWISE_REFUSE(cudaGraphicsSubResourceGetMappedArray, kInterop)
WARPWISE_REFUSE(cudaGraphicsUnmapResources, kInterop)
WARPWISE_REFUSE(cudaGraphicsUnregisterResource, kInterop)
WARPWISE_REFUSE(cudaGraphicsVDPAURegisterOutputSurface, kInterop)
WARPWISE_REFUSE(cudaGraphicsVDPAURegisterVideoSurface, kInterop)
WARPWISE_REFUSE(cudaImportExternalMemory, kInterop)
WARPWISE_REFUSE(cudaImportExternalSemaphore, kInterop)
WARPWISE_REFUSE(cudaSignalExternalSemaphoresAsync, kInterop)
WARPWISE_REFUSE(cudaSignalExternalSemaphoresAsync_ptsz, kInterop)
WARPWISE_REFUSE(cudaSignalExternalSemaphoresAsync_v2, kInterop)
WARPWISE_REFUSE(cudaSignalExternalSemaphoresAsync_v2_ptsz, kInterop)
WARPWISE_REFUSE(cudaVDPAUGetDevice, kInterop)
WARPWISE_REFUSE(cudaVDPAUSetVDPAUDevice, kInterop)
WARPWISE_REFUSE(cudaWaitExternalSemaphoresAsync, kInterop)
WARPWISE_REFUSE(cudaWaitExternalSemaphoresAsync_ptsz, kInterop)
WARPWISE_REFUSE(cudaWaitExternalSemaphoresAsync_v2, kInterop)
WARPWISE_REFUSE(cudaWaitExternalSemaphoresAsync_v2_ptsz, kInterop)

WARPWISE_REFUSE(cudaIpcCloseMemHandle, kProcesses)
WARPWISE_REFUSE(cudaIpcGetEventHandle, kProcesses)
WARPWISE_REFUSE(cudaIpcGetMemHandle, kProcesses)
WARPWISE_REFUSE(cudaIpcOpenEventHandle, kProcesses)
WARPWISE_REFUSE(cudaIpcOpenMemHandle, kProcesses)
WARPWISE_REFUSE(cudaMemPoolExportPointer, kProcesses)
WARPWISE_REFUSE(cudaMemPoolExportToShareableHandle, kProcesses)
WARPWISE_REFUSE(cudaMemPoolImportFromShareableHandle, kProcesses)
WARPWISE_REFUSE(cudaMemPoolImportPointer, kProcesses)

WARPWISE_REFUSE(__cudaGetProcAddress, kPrivate)
WARPWISE_REFUSE(cudaGetExportTable, kPrivate)

WARPWISE_REFUSE(cudaArrayGetMemoryRequirements, kSparse)
WARPWISE_REFUSE(cudaArrayGetPlane, kSparse)
WARPWISE_REFUSE(cudaArrayGetSparseProperties, kSparse)
WARPWISE_REFUSE(cudaMipmappedArrayGetMemoryRequirements, kSparse)
WARPWISE_REFUSE(cudaMipmappedArrayGetSparseProperties, kSparse)

WARPWISE_REFUSE(cudaDeviceFlushGPUDirectRDMAWrites, kOther)
WARPWISE_REFUSE(cudaDeviceGetHostAtomicCapabilities, kOther)
WARPWISE_REFUSE(cudaDeviceGetP2PAtomicCapabilities, kOther)
WARPWISE_REFUSE(cudaDeviceRegisterAsyncNotification, kOther)
WARPWISE_REFUSE(cudaDeviceUnregisterAsyncNotification, kOther)
WARPWISE_REFUSE(cudaLaunchCooperativeKernelMultiDevice, kOther)
WARPWISE_REFUSE(cudaLibraryGetUnifiedFunction, kOther)
WARPWISE_REFUSE(cudaLogsCurrent, kOther)
WARPWISE_REFUSE(cudaLogsDumpToFile, kOther)
WARPWISE_REFUSE(cudaLogsDumpToMemory, kOther)
WARPWISE_REFUSE(cudaLogsRegisterCallback, kOther)
WARPWISE_REFUSE(cudaLogsUnregisterCallback, kOther)
WARPWISE_REFUSE(cudaMemDiscardAndPrefetchBatchAsync, kOther)
WARPWISE_REFUSE(cudaMemDiscardAndPrefetchBatchAsync_ptsz, kOther)
WARPWISE_REFUSE(cudaMemDiscardBatchAsync, kOther)
WARPWISE_REFUSE(cudaMemDiscardBatchAsync_ptsz, kOther)
WARPWISE_REFUSE(cudaMemPrefetchBatchAsync, kOther)
WARPWISE_REFUSE(cudaMemPrefetchBatchAsync_ptsz, kOther)
WARPWISE_REFUSE(cudaMemRangeGetAttribute, kOther)
WARPWISE_REFUSE(cudaMemRangeGetAttributes, kOther)
WARPWISE_REFUSE(cudaMemcpy3DBatchAsync, kOther)
WARPWISE_REFUSE(cudaMemcpy3DBatchAsync_ptsz, kOther)
WARPWISE_REFUSE(cudaSetDoubleForDevice, kOther)
WARPWISE_REFUSE(cudaSetDoubleForHost, kOther)
