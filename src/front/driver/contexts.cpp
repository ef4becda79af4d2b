// Devices and contexts
#include <cstdio>

#include "front/cudart/properties.hpp"
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

void create_context(Call& call, CUcontext* handle, unsigned flags, CUdevice device) {
  require_flags(flags, CU_CTX_FLAGS_MASK);
  const auto context = call.device(device).create_context(flags);
  given(handle) = context->hand_out(nullptr);
  call.thread.contexts.push_back(context);
}

// No finding without one: asking for its device is the usual way to learn whether there is a current context.
Context& named_or_current(Call& call, CUcontext handle) {
  if (handle != nullptr) return *call.find<Context>(handle);
  if (call.thread.contexts.empty()) fail(Status::kInvalidContext);
  return call.context();
}

}  // namespace

CUresult cuInit(unsigned flags) {
  return serve_despite_errors([&](Call&) { require_flags(flags, 0); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return serve_despite_errors([&](Call& call) { given(device) = call.device(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return serve_despite_errors([&](Call& call) {
    const std::string title(call.device(device).profile.title);
    std::snprintf(&given(name), std::max(length, 0), "%s", title.c_str());
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return serve_despite_errors([&](Call& call) { given(uuid) = cudart::uuid_of(call.device(device)); });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return serve_despite_errors([&](Call& call) { given(bytes) = call.device(device).profile.memory_bytes; });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return serve_despite_errors([&](Call& call) {
    const auto& architecture = call.device(device).profile.architecture;
    given(major) = static_cast<int>(architecture.major);
    given(minor) = static_cast<int>(architecture.minor);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return serve_despite_errors([&](Call& call) {
    Context& primary = *call.device(device).primary;
    given(context) = primary.handle();
    ++primary.users;
  });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice ordinal) {
  return serve_despite_errors([&](Call& call) {
    Device& device = call.device(ordinal);
    device.release(*device.primary, call.site());
  });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice ordinal) {
  return serve_despite_errors([&](Call& call) {
    Device& device = call.device(ordinal);
    device.reset(*device.primary, call.site());
  });
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return serve_despite_errors([&](Call& call) {
    require_flags(flags, CU_CTX_FLAGS_MASK);
    call.device(device).primary->flags = flags;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return serve_despite_errors([&](Call& call) {
    const Context& primary = *call.device(device).primary;
    offer(flags, primary.flags);
    offer(active, primary.users > 0 ? 1 : 0);
  });
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* parameters, unsigned flags, CUdevice device) {
  return serve_despite_errors([&](Call& call) {
    if (parameters != nullptr && (parameters->execAffinityParams != nullptr || parameters->cigParams != nullptr))
      unsupported("a part of the device");
    create_context(call, context, flags, device);
  });
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
  return serve_despite_errors([&](Call& call) {
    const auto context = call.find<Context>(handle);
    require(context != context->device.primary, "is given a primary context, which cuDevicePrimaryCtxRelease ends",
            Status::kInvalidContext);
    context->device.release(*context, call.site());
    context->destroy();
    auto& stack = call.thread.contexts;
    if (!stack.empty() && stack.back() == context) stack.pop_back();
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return serve_despite_errors([&](Call& call) { call.thread.contexts.push_back(call.find<Context>(context)); });
}

CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  return serve_despite_errors([&](Call& call) {
    auto& stack = call.thread.contexts;
    if (stack.empty()) fail(Status::kInvalidContext);
    offer(context, stack.back()->handle());
    stack.pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return serve_despite_errors([&](Call& call) {
    const auto context = handle != nullptr ? call.find<Context>(handle) : nullptr;
    auto& stack = call.thread.contexts;
    if (!stack.empty()) stack.pop_back();
    if (context) stack.push_back(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return serve_despite_errors([&](Call& call) {
    given(context) = call.thread.contexts.empty() ? Handle() : call.thread.contexts.back()->handle();
  });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return serve_despite_errors([&](Call& call) { given(device) = named_or_current(call, context).device.ordinal; });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetFlags(unsigned* flags) {
  return serve([&](Call& call) { given(flags) = named_or_current(call, nullptr).flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, CU_CTX_FLAGS_MASK);
    call.context().flags = flags;
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return serve_despite_errors([&](Call& call) { given(id) = named_or_current(call, context).handle().value; });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  constexpr unsigned kWidePointers = 3020;  // The last change to what a context is.
  return serve_despite_errors([&](Call& call) {
    named_or_current(call, context);
    given(version) = kWidePointers;
  });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return serve([&](Call& call) {
    Device& device = named_or_current(call, context).device;
    call.process.captures.forbid_any(device);
    device.synchronize(call.site());
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    call.device().enable_peer(call.find<Context>(peer)->device);
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return serve([&](Call& call) { call.device().disable_peer(call.find<Context>(peer)->device); });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return serve([&](Call& call) {
    const auto stream = call.stream(handle);
    given(context) = stream->role.empty() ? stream->context : call.context().handle();
  });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  offer(green, nullptr);
  return cuStreamGetCtx(stream, context);
}

// The simulated device has no profiler to switch.
WARPWISE_EXPORT CUresult cuProfilerStart() {
  return serve([](Call&) {});
}

WARPWISE_EXPORT CUresult cuProfilerStop() {
  return serve([](Call&) {});
}
