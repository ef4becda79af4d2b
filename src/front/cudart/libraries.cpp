// Code that is loaded while the program runs, and the way to the driver
#include <dlfcn.h>

#include "front/cudart/commands.hpp"

using namespace warpwise::cudart;

namespace {

Module& module_of(Call& call, cudaLibrary_t library) {
  return call.device_or_first().modules.of(*call.find<Library>(library));
}

// Code that cannot be read is refused now, and not when it is first used.
void load_library(Call& call, cudaLibrary_t* handle, std::vector<std::string> images) {
  given(handle) = nullptr;
  Library& library = call.process.libraries.load(std::move(images), nullptr);
  call.device_or_first().modules.of(library);
  *handle = library.handle();
}

void find_variable(const warpwise::engine::Allocation& variable, void** pointer, size_t* size) {
  offer(pointer, pointer_to(variable.address));
  offer(size, variable.size);
}

void find_entry_point(Call& call, const char* symbol, void** function, unsigned version, unsigned long long flags,
                      cudaDriverEntryPointQueryResult* found) {
  using Find = int(const char*, void**, int, unsigned long long, cudaDriverEntryPointQueryResult*);
  static const auto find = reinterpret_cast<Find*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"));
  if (flags == cudaEnableDefault && call.per_thread_default) flags = cudaEnablePerThreadDefaultStream;
  if (find(symbol, function, static_cast<int>(version), flags, found) != 0) fail(Status::kInvalidValue);
}

}  // namespace

void warpwise::cudart::unload(Call& call, Library& library) {
  Process& process = call.process;
  process.scheduler.wait(process.scheduler.tails(), call.device_or_first().health, call.site());
  process.libraries.unload(library, call.site());
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* /*compile_options*/,
                                void** /*compile_values*/, unsigned /*compile_count*/, cudaLibraryOption* /*options*/,
                                void** /*values*/, unsigned /*count*/) {
  return serve([&](Call& call) { load_library(call, library, Libraries::read_images(code)); });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* /*compile_options*/,
                                    void** /*compile_values*/, unsigned /*compile_count*/,
                                    cudaLibraryOption* /*options*/, void** /*values*/, unsigned /*count*/) {
  return serve([&](Call& call) { load_library(call, library, Libraries::read_file(&given(path))); });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return serve([&](Call& call) { unload(call, *call.find<Library>(library)); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return serve([&](Call& call) {
    Module& module = module_of(call, library);
    given(kernel) = module.library->kernel(module.function(&given(name)).symbol).handle();
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return serve([&](Call& call) { given(count) = module_of(call, library).kernel_symbols.size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned count, cudaLibrary_t library) {
  return serve([&](Call& call) {
    const Module& module = module_of(call, library);
    for (size_t i = 0; i < std::min<size_t>(count, module.kernel_symbols.size()); ++i)
      (&given(kernels))[i] = module.library->kernel(module.kernel_symbols[i]).handle();
  });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return serve([&](Call& call) { find_variable(module_of(call, library).variable(&given(name)), pointer, size); });
}

cudaError_t cudaLibraryGetManaged(void** pointer, size_t* size, cudaLibrary_t library, const char* name) {
  return serve([&](Call& call) {
    const auto& variable = module_of(call, library).variable(&given(name));
    if (!variable.host_visible()) fail(Status::kSymbolNotFound);
    find_variable(variable, pointer, size);
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  return serve([&](Call& call) { given(function) = call.process.libraries.function(kernel, call.device()).handle(); });
}

cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* found) {
  return serve_despite_errors(
      [&](Call& call) { find_entry_point(call, symbol, function, CUDART_VERSION, flags, found); });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* found) {
  return serve_despite_errors([&](Call& call) { find_entry_point(call, symbol, function, version, flags, found); });
}
