// Versions, errors and entry points
#include <dlfcn.h>
#include <fmt/core.h>

#include "front/driver/api.hpp"

// These work before cuInit, and without a device.

using namespace warpwise::driver;

namespace {

// Each version of a function, with the release of CUDA that brought it.
struct Version {
  std::string_view name;
  int since;
};
#define WARPWISE_VERSION_OF(name, since) {#name, since},
constexpr Version kVersions[] = {
#include "driver_versions.inc"
};

struct ErrorName {
  CUresult code;
  const char* name;
};
#define WARPWISE_ERROR_NAME(name) {name, #name},
constexpr ErrorName kErrorNames[] = {
#include "driver_errors.inc"
};

void* own_function(const std::string& name) {
  static void* const library = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(own_function), &self);
    return dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  }();
  void* function = dlsym(library, name.c_str());
  dlerror();  // The program must not take a failed look-up for its own.
  return function;
}

}  // namespace

CUresult cuDriverGetVersion(int* version) {
  offer(version, CUDA_VERSION);
  return version != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  const auto* found = std::ranges::find(kErrorNames, error, &ErrorName::code);
  offer(name, found != std::end(kErrorNames) ? found->name : nullptr);
  return name != nullptr && *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult status = cuGetErrorName(error, text);
  if (status == CUDA_SUCCESS) *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return status;
}

// The Nth version of a function is linked as NAME_vN.
CUresult cuGetProcAddress_v2(const char* symbol, void** function, int release, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* outcome) {
  if (symbol == nullptr || function == nullptr || flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
    return CUDA_ERROR_INVALID_VALUE;
  const bool exists = std::ranges::count(kVersions, symbol, &Version::name) != 0;
  const auto version = std::ranges::count_if(
      kVersions, [&](const Version& known) { return known.name == symbol && known.since <= release; });
  const std::string name = version > 1 ? fmt::format("{}_v{}", symbol, version) : symbol;
  *function = nullptr;
  for (const char* suffix : {"_ptsz", "_ptds", ""}) {
    const bool wanted = *suffix == 0 || flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    if (*function == nullptr && version > 0 && wanted) *function = own_function(name + suffix);
  }
  offer(outcome, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                 : exists             ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                      : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* symbol, void** function, int release, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(symbol, function, release, flags, nullptr);
  return status == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : status;
}

extern "C" void warpwise_use_own_stream() { warpwise::front::next_call().per_thread_default = true; }

// The log of errors stays empty, because the report says more about each of them.

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void* /*data*/, CUlogsCallbackHandle* handle) {
  offer(handle, reinterpret_cast<CUlogsCallbackHandle>(callback));
  return callback != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
