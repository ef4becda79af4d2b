// The CUDA driver, loaded at run time so that warpwise starts on machines without one.
#pragma once

#include <cuda.h>

#include <stdexcept>

namespace warpwise::gpu {

// cuda.h renames many functions to their current version (cuMemAlloc to cuMemAlloc_v2). Going through the
// preprocessor keeps each member's name, type and symbol in step with it.
#define WARPWISE_DRIVER_FUNCTIONS(F)             \
  F(cuInit)                                      \
  F(cuGetErrorName)                              \
  F(cuDeviceGetCount)                            \
  F(cuDeviceGet)                                 \
  F(cuDeviceGetName)                             \
  F(cuDeviceGetAttribute)                        \
  F(cuDeviceTotalMem)                            \
  F(cuCtxGetDevice)                              \
  F(cuCtxPushCurrent)                            \
  F(cuCtxPopCurrent)                             \
  F(cuCtxRecordEvent)                            \
  F(cuEventCreate)                               \
  F(cuEventQuery)                                \
  F(cuCtxSynchronize)                            \
  F(cuStreamCreate)                              \
  F(cuStreamDestroy)                             \
  F(cuStreamIsCapturing)                         \
  F(cuStreamGetAttribute)                        \
  F(cuStreamSynchronize)                         \
  F(cuModuleLoadData)                            \
  F(cuModuleUnload)                              \
  F(cuModuleGetFunction)                         \
  F(cuKernelGetFunction)                         \
  F(cuFuncGetModule)                             \
  F(cuFuncGetAttribute)                          \
  F(cuFuncGetParamInfo)                          \
  F(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  F(cuLaunchKernelEx)                            \
  F(cuPointerGetAttributes)                      \
  F(cuMemcpyAsync)                               \
  F(cuMemsetD8Async)                             \
  F(cuMemGetAllocationGranularity)               \
  F(cuMemAddressReserve)                         \
  F(cuMemAddressFree)                            \
  F(cuMemCreate)                                 \
  F(cuMemRelease)                                \
  F(cuMemMap)                                    \
  F(cuMemUnmap)                                  \
  F(cuMemSetAccess)

// An old driver leaves the newer members null. Only code that runs under CUPTI, which refuses such a driver, uses them.
struct Driver {
#define WARPWISE_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  WARPWISE_DRIVER_FUNCTIONS(WARPWISE_MEMBER)
#undef WARPWISE_MEMBER
};

bool has_driver();

// Only where has_driver().
const Driver& driver();

class DriverError : public std::runtime_error {
 public:
  explicit DriverError(CUresult result);
};

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw DriverError(result);
}

}  // namespace warpwise::gpu
