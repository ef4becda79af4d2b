// Devices
#include <fmt/core.h>

#include <bit>
#include <cstdio>
#include <cstring>

#include "front/cudart/properties.hpp"

using namespace warpwise::cudart;

namespace {

constexpr size_t kMaxStackBytes = 512 << 10;

std::string bus_id(const Device& device) {
  return fmt::format("0000:{:02X}:00.0", attribute_of(device, cudaDevAttrPciBusId));
}

uint64_t& limit_of(Call& call, cudaLimit limit) {
  DeviceSettings& settings = call.device().settings;
  switch (limit) {
    case cudaLimitStackSize:
      return settings.stack_bytes;
    case cudaLimitPrintfFifoSize:
      return settings.printf_bytes;
    case cudaLimitMallocHeapSize:
      return settings.heap_bytes;
    case cudaLimitDevRuntimeSyncDepth:
      fail(Status::kUnsupportedLimit);
    case cudaLimitDevRuntimePendingLaunchCount:
      return settings.pending_launches;
    case cudaLimitMaxL2FetchGranularity:
      return settings.l2_fetch_bytes;
    case cudaLimitPersistingL2CacheSize:
      return settings.persisting_l2_bytes;
    default:
      misuse(Status::kInvalidValue, "is given an unknown limit");
  }
}

void set_limit(Call& call, cudaLimit limit, size_t value) {
  call.process.captures.forbid_unless_relaxed(call);
  require(limit != cudaLimitStackSize || value <= kMaxStackBytes,
          "asks for more than 512 KiB of stack for each thread");
  Device& device = call.device();
  const bool heap = limit == cudaLimitMallocHeapSize;
  if (heap ? device.settings.heap_fixed : limit == cudaLimitPrintfFifoSize && device.settings.printf_fixed) {
    if (value <= limit_of(call, limit)) fail(Status::kInvalidValue);  // The program has the room that it asks for.
    misuse(
        Status::kInvalidValue,
        fmt::format("cannot change this limit after the launch of a kernel that calls {}", heap ? "malloc" : "printf"),
        "set it before the first launch");
  }
  if (limit == cudaLimitStackSize || limit == cudaLimitPersistingL2CacheSize) device.synchronize(call.site());
  limit_of(call, limit) = value;
}

void set_flags(Device& device, unsigned flags) {
  require_flags(flags, cudaDeviceMask);
  require(std::popcount(flags & cudaDeviceScheduleMask) <= 1, "is given more than one way of scheduling");
  device.primary->flags = flags;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return serve_despite_errors([&](Call& call) { given(count) = static_cast<int>(call.process.devices.size()); });
}

cudaError_t cudaGetDevice(int* device) {
  return serve_despite_errors([&](Call& call) { given(device) = call.device_or_first().ordinal; });
}

cudaError_t cudaSetDevice(int device) {
  return serve_despite_errors([&](Call& call) { call.use_primary(call.device(device)); });
}

cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  return serve_despite_errors([&](Call& call) {
    Device& device = call.device(ordinal);
    if (flags == cudaInitDeviceFlagsAreValid) set_flags(device, device_flags);
  });
}

// All devices are alike.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wishes*/) {
  return serve_despite_errors([&](Call&) { given(device) = 0; });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return serve_despite_errors([&](Call& call) {
    for (const int ordinal : std::span(devices, std::max(count, 0))) call.device(ordinal);
    if (count > 0 && call.thread.contexts.empty()) call.use_primary(call.device(devices[0]));
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return serve_despite_errors([&](Call& call) {
    const Device& device = call.device(ordinal);
    write_properties(device, &given(properties), false);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return serve_despite_errors([&](Call& call) {
    const Device& device = call.device(ordinal);
    if (attribute <= 0 || attribute >= cudaDevAttrMax) fail(Status::kInvalidValue);
    given(value) = static_cast<int>(attribute_of(device, attribute));
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return serve_despite_errors([&](Call& call) {
    const std::string text = bus_id(call.device(device));
    std::snprintf(&given(id), std::max(length, 0), "%s", text.c_str());
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* id) {
  return serve_despite_errors([&](Call& call) {
    for (const Device& device : call.process.devices) {
      if (strcasecmp(&given(id), bus_id(device).c_str()) == 0) return void(given(ordinal) = device.ordinal);
    }
    fail(Status::kInvalidDevice);
  });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return serve_despite_errors([&](Call&) { given(version) = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return serve_despite_errors([&](Call&) { given(version) = CUDART_VERSION; });
}

cudaError_t cudaDeviceSynchronize() {
  return serve([](Call& call) {
    call.process.captures.forbid_any(call.device());
    call.device().synchronize(call.site());
  });
}

cudaError_t cudaDeviceReset() {
  return serve_despite_errors([](Call& call) {
    Device& device = call.device_or_first();
    device.reset(*device.primary, call.site());
    device.primary->flags = 0;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return serve_despite_errors([&](Call& call) { set_flags(call.device_or_first(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return serve_despite_errors(
      [&](Call& call) { given(flags) = call.device_or_first().primary->flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve([&](Call& call) { set_limit(call, limit, value); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return serve([&](Call& call) { given(value) = limit_of(call, limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cache) {
  return serve([&](Call& call) { call.device().settings.cache_preference = cache; });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* cache) {
  return serve([&](Call& call) { given(cache) = static_cast<cudaFuncCache>(call.device().settings.cache_preference); });
}

// Every device that nvcc targets has banks of four bytes, whatever is asked.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*hint*/) {
  return serve([](Call&) {});
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return serve([&](Call&) { given(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return serve_despite_errors([&](Call& call) { given(can) = &call.device(device) != &call.device(peer) ? 1 : 0; });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    call.device().enable_peer(call.device(peer));
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return serve([&](Call& call) { call.device().disable_peer(call.device(peer)); });
}

// Every pair is linked alike, with atomics and arrays.
cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  return serve_despite_errors([&](Call& call) {
    if (&call.device(from) == &call.device(to)) fail(Status::kInvalidDevice);
    given(value) =
        attribute >= cudaDevP2PAttrAccessSupported && attribute <= cudaDevP2PAttrCudaArrayAccessSupported ? 1 : 0;
  });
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
