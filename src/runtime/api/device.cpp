// The device
#include <cstdio>
#include <cstring>

#include "runtime/api/properties.hpp"
#include "runtime/array.hpp"
#include "runtime/call.hpp"
#include "runtime/graph.hpp"

using namespace warpwise::runtime;

namespace {

constexpr const char* kBusId = "0000:01:00.0";
constexpr size_t kMaxStackBytes = 512 << 10;

size_t& limit_of(Call& call, cudaLimit limit) {
  require(static_cast<size_t>(limit) < call.context.settings.limits.size(), "is given an unknown limit");
  if (limit == cudaLimitDevRuntimeSyncDepth) fail(cudaErrorUnsupportedLimit);
  return call.context.settings.limits[limit];
}

void set_flags(Call& call, unsigned flags) {
  require_flags(flags, cudaDeviceMask);
  call.context.settings.flags = flags | cudaDeviceMapHost;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return answer([&](Call&) { given(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return answer([&](Call&) { given(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return answer([&](Call&) { require_device(device); });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return answer([&](Call& call) {
    require_device(device);
    if (flags == cudaInitDeviceFlagsAreValid) set_flags(call, device_flags);
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wishes*/) {
  return answer([&](Call&) { given(device) = 0; });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return answer([&](Call&) { std::ranges::for_each(std::span(devices, std::max(count, 0)), require_device); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return answer([&](Call& call) {
    require_device(device);
    write_properties(call.context.profile, &given(properties), false);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return answer([&](Call& call) {
    require_device(device);
    if (attribute <= 0 || attribute >= cudaDevAttrMax) fail(cudaErrorInvalidValue);
    given(value) = static_cast<int>(attribute_of(call.context.profile, attribute));
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return answer([&](Call&) {
    require_device(device);
    std::snprintf(&given(id), std::max(length, 0), "%s", kBusId);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return answer([&](Call&) {
    if (std::strcmp(&given(id), kBusId) != 0) fail(cudaErrorInvalidDevice);
    given(device) = 0;
  });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return answer([&](Call&) { given(version) = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer([&](Call&) { given(version) = CUDART_VERSION; });
}

cudaError_t cudaDeviceSynchronize() {
  return serve([](Call& call) {
    call.context.captures.forbid_any();
    synchronize_device(call);
  });
}

cudaError_t cudaDeviceReset() {
  return answer([](Call& call) {
    Context& context = call.context;
    try {
      synchronize_device(call);
    } catch (const ApiError&) {
      context.scheduler.clear_error();
    }
    Executable::destroy_all();
    Graph::destroy_all();
    Event::destroy_all();
    Stream::destroy_all();
    MipmappedArray::destroy_all();
    Array::destroy_all();
    context.heap.free_all(call.site());
    context.machine.textures().clear();
    context.texture_descriptions.clear();
    context.modules.reset();
    context.settings = {};
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return answer([&](Call& call) { set_flags(call, flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return answer([&](Call& call) { given(flags) = call.context.settings.flags; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve([&](Call& call) {
    require(limit != cudaLimitStackSize || value <= kMaxStackBytes,
            "asks for more than 512 KiB of stack for each thread");
    limit_of(call, limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return serve([&](Call& call) { given(value) = limit_of(call, limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return serve([&](Call& call) { call.context.settings.cache = cache; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return serve([&](Call& call) { given(cache) = call.context.settings.cache; });
}

// Every device that nvcc targets has banks of four bytes, whatever is asked.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*hint*/) {
  return serve([](Call&) {});
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return serve([&](Call&) { given(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer([&](Call&) {
    require_device(device);
    require_device(peer);
    given(can) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return serve([&](Call&) { fail(peer == 0 ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return serve([&](Call&) { fail(peer == 0 ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*from*/, int /*to*/) {
  return answer([](Call&) { fail(cudaErrorInvalidDevice); });
}

// These three concern a cache and a profiler that the simulated device does not have.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return serve([](Call&) {});
}

WARPWISE_EXPORT cudaError_t cudaProfilerStart() {
  return serve([](Call&) {});
}

WARPWISE_EXPORT cudaError_t cudaProfilerStop() {
  return serve([](Call&) {});
}
