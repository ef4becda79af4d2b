// What the code that nvcc generates calls while the program starts.
#include "runtime/api/registration.hpp"

#include "runtime/call.hpp"

using namespace warpwise::runtime;

namespace {

template <class Change>
void change_modules(void** handle, Change change) {
  Context& context = Context::instance();
  if (context.forked) return;
  const std::scoped_lock lock(context.lock);
  change(context.modules, *reinterpret_cast<Module*>(handle));
}

}  // namespace

void** warpwise::runtime::register_module(const void* wrapper, bool cuda12) {
  Context& context = Context::instance();
  const std::scoped_lock lock(context.lock);
  return reinterpret_cast<void**>(&context.modules.add(wrapper, cuda12));
}

WARPWISE_EXPORT void** __cudaRegisterFatBinary(void* wrapper) { return register_module(wrapper, false); }

WARPWISE_EXPORT void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

WARPWISE_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  change_modules(handle, [](Modules& modules, Module& module) { modules.remove(module); });
}

// Each of these three is given further arguments, which repeat what the PTX says.
WARPWISE_EXPORT void __cudaRegisterFunction(void** handle, const char* host, char* /*device*/, const char* symbol) {
  change_modules(handle, [&](Modules& modules, Module& module) { modules.add_function(module, host, symbol); });
}

WARPWISE_EXPORT void __cudaRegisterVar(void** handle, const char* host, char* /*device*/, const char* symbol) {
  change_modules(handle, [&](Modules& modules, Module& module) { modules.add_variable(module, host, symbol); });
}

WARPWISE_EXPORT void __cudaRegisterManagedVar(void** handle, void** host, char* /*device*/, const char* symbol) {
  change_modules(handle, [&](Modules& modules, Module& module) {
    modules.add_variable(module, static_cast<const void*>(host), symbol);
    module.managed_variables.emplace_back(host, symbol);
  });
}

// Only cudaLibraryGetGlobal and its kin would need these.
WARPWISE_EXPORT void __cudaRegisterHostVar() {}
WARPWISE_EXPORT void __cudaRegisterUnifiedTable() {}

// Before the host first uses a managed variable.
WARPWISE_EXPORT char __cudaInitModule(void** handle) {
  const auto load = [&](Call& call) { call.context.modules.load(*reinterpret_cast<Module*>(handle)); };
  return answer(load) == cudaSuccess ? 1 : 0;
}
