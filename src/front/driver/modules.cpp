// Modules and linking
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

struct CompileOptions {
  unsigned count = 0;
  const CUjit_option* names = nullptr;
  void** values = nullptr;
};

// Nothing is compiled, so the logs are empty and no time has passed.
void fill_outputs(const CompileOptions& options) {
  const auto value_of = [&](CUjit_option wanted) -> void** {
    const auto* found = std::find(options.names, options.names + options.count, wanted);
    return found != options.names + options.count ? &options.values[found - options.names] : nullptr;
  };
  for (const auto& [log, size] : {std::pair(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES),
                                  std::pair(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)}) {
    void **buffer = value_of(log), **room = value_of(size);
    if (buffer != nullptr && room != nullptr && std::exchange(*room, nullptr) != nullptr)
      offer(static_cast<char*>(*buffer), 0);
  }
  offer(value_of(CU_JIT_WALL_TIME), nullptr);
}

void load_module(Call& call, CUmodule* handle, std::vector<std::string> images) {
  given(handle) = nullptr;
  Context& context = call.context();
  *handle = context.device.modules.of(call.process.libraries.load(std::move(images), &context)).handle();
}

void add_input(Call& call, CUlinkState state, CUjitInputType type, const std::vector<std::string>& images) {
  if (type == CU_JIT_INPUT_OBJECT || type == CU_JIT_INPUT_NVVM) unsupported("an object file or NVVM code");
  // Programs add libcudadevrt.a to be safe. A kernel that calls into a missing library is refused when it gets there.
  if (type != CU_JIT_INPUT_LIBRARY) std::ranges::copy(images, std::back_inserter(call.find<Linker>(state)->images));
}

}  // namespace

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return serve([&](Call& call) { load_module(call, module, Libraries::read_file(&given(path))); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve([&](Call& call) { load_module(call, module, Libraries::read_images(image)); });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return serve([&](Call& call) {
    fill_outputs({count, options, values});
    load_module(call, module, Libraries::read_images(image));
  });
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return serve([&](Call& call) { load_module(call, module, Libraries::read_images(image)); });
}

CUresult cuModuleUnload(CUmodule handle) {
  return serve([&](Call& call) {
    Library& library = *call.find<Module>(handle)->library;
    require(library.owner != nullptr, "is given a module that belongs to a library", Status::kNotPermitted);
    cudart::unload(call, library);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve([&](Call& call) { given(function) = call.find<Module>(module)->function(&given(name)).handle(); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return serve([&](Call& call) { given(count) = call.find<Module>(module)->kernel_symbols.size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule handle) {
  return serve([&](Call& call) {
    const auto module = call.find<Module>(handle);
    for (size_t i = 0; i < std::min<size_t>(count, module->kernel_symbols.size()); ++i)
      (&given(functions))[i] = module->function(module->kernel_symbols[i]).handle();
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return serve([&](Call& call) {
    const engine::Allocation& variable = call.find<Module>(module)->variable(&given(name));
    offer(address, variable.address);
    offer(size, variable.size);
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return serve_despite_errors([&](Call&) { given(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return serve([&](Call& call) { given(module) = call.device().modules.of(*call.find<Library>(library)).handle(); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return serve([&](Call& call) { given(function) = call.process.libraries.function(kernel, call.device()).handle(); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return serve([&](Call& call) { given(library) = cudart::function_of(call, kernel).module.library->handle(); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return serve([&](Call& call) { given(module) = cudart::function_of(call, function).module.handle(); });
}

// A function is decoded when its handle is made.
CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return serve([&](Call& call) {
    cudart::function_of(call, function);
    given(state) = CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

CUresult cuFuncLoad(CUfunction function) {
  return serve([&](Call& call) { cudart::function_of(call, function); });
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return serve([&](Call& call) {
    fill_outputs({count, options, values});
    given(state) = call.hand_out(call.make<Linker>());
  });
}

CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void* data, size_t size, const char* /*name*/,
                          unsigned /*count*/, CUjit_option* /*options*/, void** /*values*/) {
  return serve([&](Call& call) {
    const char* bytes = &given(static_cast<const char*>(data));
    add_input(call, state, type,
              type == CU_JIT_INPUT_PTX ? std::vector{std::string(bytes, size)} : Libraries::read_images(bytes));
  });
}

CUresult cuLinkAddFile_v2(CUlinkState state, CUjitInputType type, const char* path, unsigned /*count*/,
                          CUjit_option* /*options*/, void** /*values*/) {
  return serve([&](Call& call) { add_input(call, state, type, Libraries::read_file(&given(path))); });
}

CUresult cuLinkComplete(CUlinkState state, void** image, size_t* size) {
  return serve([&](Call& call) {
    const auto linker = call.find<Linker>(state);
    linker->output = call.process.libraries.link(linker->images, call.device_or_first());
    given(image) = linker->output.data();
    offer(size, linker->output.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return serve([&](Call& call) { call.find<Linker>(state)->destroy(); });
}
