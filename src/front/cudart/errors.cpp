// Errors
#include <algorithm>
#include <utility>

#include "front/cudart/api.hpp"

using namespace warpwise::cudart;

namespace {

struct ErrorText {
  cudaError_t code;
  const char* name;
  const char* text;
};

// Programs print these, so they are the real runtime's words.
#define WARPWISE_ERROR(code, text) \
  ErrorText { code, #code, text }
constexpr ErrorText kErrors[] = {
    WARPWISE_ERROR(cudaSuccess, "no error"),
    WARPWISE_ERROR(cudaErrorInvalidValue, "invalid argument"),
    WARPWISE_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    WARPWISE_ERROR(cudaErrorInitializationError, "initialization error"),
    WARPWISE_ERROR(cudaErrorCudartUnloading, "driver shutting down"),
    WARPWISE_ERROR(cudaErrorProfilerDisabled, "profiler disabled while using external profiling tool"),
    WARPWISE_ERROR(cudaErrorProfilerNotInitialized, "profiler not initialized: call cudaProfilerInitialize()"),
    WARPWISE_ERROR(cudaErrorProfilerAlreadyStarted, "profiler already started"),
    WARPWISE_ERROR(cudaErrorProfilerAlreadyStopped, "profiler already stopped"),
    WARPWISE_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    WARPWISE_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    WARPWISE_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    WARPWISE_ERROR(cudaErrorInvalidHostPointer, "invalid host pointer"),
    WARPWISE_ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    WARPWISE_ERROR(cudaErrorInvalidTexture, "invalid texture reference"),
    WARPWISE_ERROR(cudaErrorInvalidTextureBinding, "texture is not bound to a pointer"),
    WARPWISE_ERROR(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    WARPWISE_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    WARPWISE_ERROR(cudaErrorAddressOfConstant, "invalid address of constant"),
    WARPWISE_ERROR(cudaErrorTextureFetchFailed, "fetch from texture failed"),
    WARPWISE_ERROR(cudaErrorTextureNotBound, "cannot fetch from a texture that is not bound"),
    WARPWISE_ERROR(cudaErrorSynchronizationError, "incorrect use of __syncthreads()"),
    WARPWISE_ERROR(cudaErrorInvalidFilterSetting, "linear filtering not supported for non-float type"),
    WARPWISE_ERROR(cudaErrorInvalidNormSetting, "read as normalized float not supported for data type"),
    WARPWISE_ERROR(cudaErrorMixedDeviceExecution, "device emulation mode and device execution mode cannot be mixed"),
    WARPWISE_ERROR(cudaErrorNotYetImplemented, "feature not yet implemented"),
    WARPWISE_ERROR(cudaErrorMemoryValueTooLarge, "memory size or pointer value too large to fit in 32 bit"),
    WARPWISE_ERROR(cudaErrorStubLibrary, "CUDA driver is a stub library"),
    WARPWISE_ERROR(cudaErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"),
    WARPWISE_ERROR(cudaErrorCallRequiresNewerDriver, "API call is not supported in the installed CUDA driver"),
    WARPWISE_ERROR(cudaErrorInvalidSurface, "invalid surface reference"),
    WARPWISE_ERROR(cudaErrorDuplicateVariableName, "duplicate global variable looked up by string name"),
    WARPWISE_ERROR(cudaErrorDuplicateTextureName, "duplicate texture looked up by string name"),
    WARPWISE_ERROR(cudaErrorDuplicateSurfaceName, "duplicate surface looked up by string name"),
    WARPWISE_ERROR(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
    WARPWISE_ERROR(cudaErrorIncompatibleDriverContext, "incompatible driver context"),
    WARPWISE_ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    WARPWISE_ERROR(cudaErrorPriorLaunchFailure, "unspecified launch failure in prior launch"),
    WARPWISE_ERROR(cudaErrorLaunchMaxDepthExceeded, "launch would exceed maximum depth of nested launches"),
    WARPWISE_ERROR(
        cudaErrorLaunchFileScopedTex,
        "launch failed because kernel uses unsupported, file-scoped textures (texture objects are supported)"),
    WARPWISE_ERROR(
        cudaErrorLaunchFileScopedSurf,
        "launch failed because kernel uses unsupported, file-scoped surfaces (surface objects are supported)"),
    WARPWISE_ERROR(cudaErrorSyncDepthExceeded,
                   "cudaDeviceSynchronize failed because caller's grid depth exceeds cudaLimitDevRuntimeSyncDepth"),
    WARPWISE_ERROR(cudaErrorLaunchPendingCountExceeded,
                   "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount"),
    WARPWISE_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    WARPWISE_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    WARPWISE_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    WARPWISE_ERROR(cudaErrorDeviceNotLicensed, "device doesn't have valid Grid license"),
    WARPWISE_ERROR(cudaErrorSoftwareValidityNotEstablished, "integrity checks failed"),
    WARPWISE_ERROR(cudaErrorStartupFailure, "startup failure in cuda runtime"),
    WARPWISE_ERROR(cudaErrorInvalidKernelImage, "device kernel image is invalid"),
    WARPWISE_ERROR(cudaErrorDeviceUninitialized, "invalid device context"),
    WARPWISE_ERROR(cudaErrorMapBufferObjectFailed, "mapping of buffer object failed"),
    WARPWISE_ERROR(cudaErrorUnmapBufferObjectFailed, "unmapping of buffer object failed"),
    WARPWISE_ERROR(cudaErrorArrayIsMapped, "array is mapped"),
    WARPWISE_ERROR(cudaErrorAlreadyMapped, "resource already mapped"),
    WARPWISE_ERROR(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
    WARPWISE_ERROR(cudaErrorAlreadyAcquired, "resource already acquired"),
    WARPWISE_ERROR(cudaErrorNotMapped, "resource not mapped"),
    WARPWISE_ERROR(cudaErrorNotMappedAsArray, "resource not mapped as array"),
    WARPWISE_ERROR(cudaErrorNotMappedAsPointer, "resource not mapped as pointer"),
    WARPWISE_ERROR(cudaErrorECCUncorrectable, "uncorrectable ECC error encountered"),
    WARPWISE_ERROR(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    WARPWISE_ERROR(cudaErrorDeviceAlreadyInUse, "exclusive-thread device already in use by a different thread"),
    WARPWISE_ERROR(cudaErrorPeerAccessUnsupported, "peer access is not supported between these two devices"),
    WARPWISE_ERROR(cudaErrorInvalidPtx, "a PTX JIT compilation failed"),
    WARPWISE_ERROR(cudaErrorInvalidGraphicsContext, "invalid OpenGL or DirectX context"),
    WARPWISE_ERROR(cudaErrorNvlinkUncorrectable, "uncorrectable NVLink error detected during the execution"),
    WARPWISE_ERROR(cudaErrorJitCompilerNotFound, "PTX JIT compiler library not found"),
    WARPWISE_ERROR(cudaErrorUnsupportedPtxVersion, "the provided PTX was compiled with an unsupported toolchain."),
    WARPWISE_ERROR(cudaErrorJitCompilationDisabled, "PTX JIT compilation was disabled"),
    WARPWISE_ERROR(cudaErrorUnsupportedExecAffinity, "the provided execution affinity is not supported"),
    WARPWISE_ERROR(cudaErrorUnsupportedDevSideSync,
                   "the provided PTX contains unsupported call to cudaDeviceSynchronize"),
    WARPWISE_ERROR(cudaErrorContained, "Invalid access of peer GPU memory over nvlink or a hardware error"),
    WARPWISE_ERROR(cudaErrorInvalidSource, "device kernel image is invalid"),
    WARPWISE_ERROR(cudaErrorFileNotFound, "file not found"),
    WARPWISE_ERROR(cudaErrorSharedObjectSymbolNotFound, "shared object symbol not found"),
    WARPWISE_ERROR(cudaErrorSharedObjectInitFailed, "shared object initialization failed"),
    WARPWISE_ERROR(cudaErrorOperatingSystem, "OS call failed or operation not supported on this OS"),
    WARPWISE_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    WARPWISE_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    WARPWISE_ERROR(cudaErrorLossyQuery, "attempted introspection would be semantically lossy"),
    WARPWISE_ERROR(cudaErrorSymbolNotFound, "named symbol not found"),
    WARPWISE_ERROR(cudaErrorNotReady, "device not ready"),
    WARPWISE_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    WARPWISE_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    WARPWISE_ERROR(cudaErrorLaunchTimeout, "the launch timed out and was terminated"),
    WARPWISE_ERROR(cudaErrorLaunchIncompatibleTexturing, "launch uses incompatible texturing mode"),
    WARPWISE_ERROR(cudaErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    WARPWISE_ERROR(cudaErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    WARPWISE_ERROR(cudaErrorSetOnActiveProcess, "cannot set while device is active in this process"),
    WARPWISE_ERROR(cudaErrorContextIsDestroyed, "context is destroyed"),
    WARPWISE_ERROR(cudaErrorAssert, "device-side assert triggered"),
    WARPWISE_ERROR(cudaErrorTooManyPeers, "peer mapping resources exhausted"),
    WARPWISE_ERROR(cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"),
    WARPWISE_ERROR(cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"),
    WARPWISE_ERROR(cudaErrorHardwareStackError, "hardware stack error"),
    WARPWISE_ERROR(cudaErrorIllegalInstruction, "an illegal instruction was encountered"),
    WARPWISE_ERROR(cudaErrorMisalignedAddress, "misaligned address"),
    WARPWISE_ERROR(cudaErrorInvalidAddressSpace, "operation not supported on global/shared address space"),
    WARPWISE_ERROR(cudaErrorInvalidPc, "invalid program counter"),
    WARPWISE_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
    WARPWISE_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    WARPWISE_ERROR(cudaErrorTensorMemoryLeak, "tensor memory not completely freed"),
    WARPWISE_ERROR(cudaErrorNotPermitted, "operation not permitted"),
    WARPWISE_ERROR(cudaErrorNotSupported, "operation not supported"),
    WARPWISE_ERROR(cudaErrorSystemNotReady, "system not yet initialized"),
    WARPWISE_ERROR(cudaErrorSystemDriverMismatch, "system has unsupported display driver / cuda driver combination"),
    WARPWISE_ERROR(cudaErrorCompatNotSupportedOnDevice, "forward compatibility was attempted on non supported HW"),
    WARPWISE_ERROR(cudaErrorMpsConnectionFailed,
                   "MPS client failed to connect to the MPS control daemon or the MPS server"),
    WARPWISE_ERROR(cudaErrorMpsRpcFailure,
                   "the remote procedural call between the MPS server and the MPS client failed"),
    WARPWISE_ERROR(cudaErrorMpsServerNotReady, "MPS server is not ready to accept new MPS client requests"),
    WARPWISE_ERROR(cudaErrorMpsMaxClientsReached,
                   "the hardware resources required to create MPS client have been exhausted"),
    WARPWISE_ERROR(cudaErrorMpsMaxConnectionsReached,
                   "the hardware resources required to support device connections have been exhausted"),
    WARPWISE_ERROR(cudaErrorMpsClientTerminated, "the MPS client has been terminated by the server"),
    WARPWISE_ERROR(cudaErrorCdpNotSupported,
                   "is using CUDA Dynamic Parallelism, but the current configuration, like MPS, does not support it"),
    WARPWISE_ERROR(cudaErrorCdpVersionMismatch,
                   "unsupported interaction between different versions of CUDA Dynamic Parallelism"),
    WARPWISE_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    WARPWISE_ERROR(cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"),
    WARPWISE_ERROR(cudaErrorStreamCaptureMerge, "operation would result in a merge of separate capture sequences"),
    WARPWISE_ERROR(cudaErrorStreamCaptureUnmatched, "capture was not ended in the same stream as it began"),
    WARPWISE_ERROR(cudaErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    WARPWISE_ERROR(cudaErrorStreamCaptureIsolation, "dependency created on uncaptured work in another stream"),
    WARPWISE_ERROR(cudaErrorStreamCaptureImplicit,
                   "operation would make the legacy stream depend on a capturing blocking stream"),
    WARPWISE_ERROR(cudaErrorCapturedEvent, "operation not permitted on an event last recorded in a capturing stream"),
    WARPWISE_ERROR(cudaErrorStreamCaptureWrongThread,
                   "attempt to terminate a thread-local capture sequence from another thread"),
    WARPWISE_ERROR(cudaErrorTimeout, "wait operation timed out"),
    WARPWISE_ERROR(cudaErrorGraphExecUpdateFailure,
                   "the graph update was not performed because it included changes which violated constraints specific "
                   "to instantiated graph update"),
    WARPWISE_ERROR(cudaErrorExternalDevice, "an async error has occured in external entity outside of CUDA"),
    WARPWISE_ERROR(cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration"),
    WARPWISE_ERROR(cudaErrorFunctionNotLoaded,
                   "the function handle is not loaded when calling an API that requires a loaded function"),
    WARPWISE_ERROR(cudaErrorInvalidResourceType,
                   "one or more resources passed in are not valid resource types for the operation"),
    WARPWISE_ERROR(cudaErrorInvalidResourceConfiguration,
                   "one or more resources are insufficient or non-applicable for the operation"),
    WARPWISE_ERROR(cudaErrorUnknown, "unknown error"),
    WARPWISE_ERROR(cudaErrorApiFailureBase, "api failure base"),
};

const ErrorText& text_of(cudaError_t code) {
  static constexpr ErrorText kUnknown{cudaErrorUnknown, "unrecognized error code", "unrecognized error code"};
  const auto* found = std::ranges::find(kErrors, code, &ErrorText::code);
  return found != std::end(kErrors) ? *found : kUnknown;
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).text; }

cudaError_t cudaGetLastError() {
  return static_cast<cudaError_t>(std::exchange(warpwise::front::last_error(), Status::kSuccess));
}

cudaError_t cudaPeekAtLastError() { return static_cast<cudaError_t>(warpwise::front::last_error()); }
