// What the code that nvcc generates calls while the program starts.
#include "front/cudart/registration.hpp"

using namespace warpwise::cudart;

namespace {

// Registering is no call of the API: a child that is forked after it can still use CUDA.
template <class Change>
void change_library(void** handle, Change change) {
  if (warpwise::front::is_forked_child()) return;
  Process& process = warpwise::front::process();
  const std::scoped_lock lock(process.lock);
  change(process.libraries, *reinterpret_cast<Library*>(handle));
}

}  // namespace

void** warpwise::cudart::register_module(const void* wrapper, bool cuda12) {
  Process& process = front::process();
  const std::scoped_lock lock(process.lock);
  return reinterpret_cast<void**>(&process.libraries.register_library(wrapper, cuda12));
}

WARPWISE_EXPORT void** __cudaRegisterFatBinary(void* wrapper) { return register_module(wrapper, false); }

WARPWISE_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

WARPWISE_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  change_library(handle, [](Libraries& libraries, Library& library) { libraries.unregister(library); });
}

// Each of these three is given further arguments, which repeat what the PTX says.
WARPWISE_EXPORT void __cudaRegisterFunction(void** handle, const char* host, char* /*device*/, const char* symbol) {
  change_library(handle,
                 [&](Libraries& libraries, Library& library) { libraries.register_kernel(library, host, symbol); });
}

WARPWISE_EXPORT void __cudaRegisterVar(void** handle, const char* host, char* /*device*/, const char* symbol) {
  change_library(handle,
                 [&](Libraries& libraries, Library& library) { libraries.register_variable(library, host, symbol); });
}

WARPWISE_EXPORT void __cudaRegisterManagedVar(void** handle, void** host, char* /*device*/, const char* symbol) {
  change_library(handle, [&](Libraries& libraries, Library& library) {
    libraries.register_variable(library, static_cast<const void*>(host), symbol);
    library.managed_variables.emplace_back(host, symbol);
  });
}

// The PTX says all that these would.
WARPWISE_EXPORT void __cudaRegisterHostVar() {}
WARPWISE_EXPORT void __cudaRegisterUnifiedTable() {}

// Before the host first uses a managed variable.
WARPWISE_EXPORT char __cudaInitModule(void** handle) {
  const auto load = [&](Call& call) { call.device_or_first().modules.of(*reinterpret_cast<Library*>(handle)); };
  return serve_despite_errors(load) == cudaSuccess ? 1 : 0;
}
