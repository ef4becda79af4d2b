#include "gpu/driver.hpp"

#include <dlfcn.h>

#include <optional>

namespace warpwise::gpu {
namespace {

std::optional<Driver> load() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) return std::nullopt;
  Driver loaded;
#define WARPWISE_QUOTE(symbol) #symbol
#define WARPWISE_RESOLVE(name) \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(dlsym(library, WARPWISE_QUOTE(name)));
  WARPWISE_DRIVER_FUNCTIONS(WARPWISE_RESOLVE)
#undef WARPWISE_RESOLVE
#undef WARPWISE_QUOTE
  return loaded;
}

const std::optional<Driver>& installed() {
  static const std::optional<Driver> instance = load();
  return instance;
}

const char* name_of(CUresult result) {
  const char* name = nullptr;
  return driver().cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}

}  // namespace

bool has_driver() { return installed().has_value(); }

const Driver& driver() { return *installed(); }

DriverError::DriverError(CUresult result) : std::runtime_error(name_of(result)) {}

}  // namespace warpwise::gpu
