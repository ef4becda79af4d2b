// Allocation
#include "checks/host/pointers.hpp"
#include "device/occupancy.hpp"
#include "runtime/call.hpp"

using namespace warpwise;
using namespace warpwise::runtime;
using engine::Allocation;
using engine::MemoryKind;

namespace {

// Null for a size of 0.
Buffer* allocate(Call& call, void** pointer, MemoryKind kind, size_t size) {
  call.context.captures.forbid_unless_relaxed();
  given(pointer) = nullptr;
  if (size == 0) return nullptr;
  const Family family = kind == MemoryKind::kPinned ? Family::kPinned : Family::kDevice;
  const auto buffer = call.context.heap.allocate(family, kind, size, call.site());
  *pointer = call.context.heap.give(buffer);
  return buffer.get();
}

size_t allocate_pitched(Call& call, void** pointer, const cudaExtent& extent) {
  const size_t pitch = device::round_up(extent.width, call.context.profile.architecture.textures.alignment);
  size_t size = 0;
  if (pitch < extent.width || __builtin_mul_overflow(pitch, extent.height, &size) ||
      __builtin_mul_overflow(size, extent.depth, &size)) {
    size = SIZE_MAX;
  }
  if (Buffer* buffer = allocate(call, pointer, MemoryKind::kDevice, size)) {
    buffer->allocation.pitch = pitch;
    buffer->allocation.row_bytes = extent.width;
  }
  return pitch;
}

Allocation* live_allocation(Call& call, const void* pointer) {
  Allocation* allocation = call.context.machine.memory().find(address_of(pointer));
  return allocation != nullptr && !allocation->freed && allocation->contains(address_of(pointer), 1) ? allocation
                                                                                                     : nullptr;
}

bool is_page_locked(const Allocation* allocation) {
  return allocation != nullptr && allocation->host_visible() && allocation->kind != MemoryKind::kManaged;
}

// Managed memory lives in one place here, so a hint about it is only checked.
void check_managed(Call& call, const void* pointer, size_t size) {
  const Allocation* allocation = call.context.machine.memory().find(address_of(pointer));
  if (allocation == nullptr || allocation->kind != MemoryKind::kManaged) fail(cudaErrorInvalidValue);
  if (auto finding = checks::host::check_transfer({allocation, address_of(pointer), size})) {
    throw ApiError{cudaErrorInvalidValue, std::move(finding)};
  }
}

void check_location(const cudaMemLocation& location) {
  if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return serve([&](Call& call) { allocate(call, pointer, MemoryKind::kDevice, size); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return serve([&](Call& call) { given(pitch) = allocate_pitched(call, pointer, {width, height, 1}); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitched, cudaExtent extent) {
  return serve([&](Call& call) {
    given(pitched) = {nullptr, 0, extent.width, extent.height};
    pitched->pitch = allocate_pitched(call, &pitched->ptr, extent);
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost,
            "needs cudaMemAttachGlobal or cudaMemAttachHost");
    allocate(call, pointer, MemoryKind::kManaged, size);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return serve([&](Call& call) { allocate(call, pointer, MemoryKind::kPinned, size); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
    if (Buffer* buffer = allocate(call, pointer, MemoryKind::kPinned, size)) buffer->flags = flags;
  });
}

cudaError_t cudaFree(void* pointer) {
  return serve([&](Call& call) { free_now(call, address_of(pointer), Family::kDevice); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return serve([&](Call& call) { free_now(call, address_of(pointer), Family::kPinned); });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    require(pointer != nullptr && size != 0, "is given no memory");
    require(!engine::Memory::in_arena(address_of(pointer)), "is given memory that CUDA allocated");
    const auto buffer = call.context.heap.register_host(pointer, size, call.site());
    buffer->flags = flags;
    call.context.heap.give(buffer);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return serve([&](Call& call) {
    require(live_allocation(call, pointer) != nullptr, "is given memory that is not registered",
            cudaErrorHostMemoryNotRegistered);
    free_now(call, address_of(pointer), Family::kRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    if (!is_page_locked(live_allocation(call, host))) fail(cudaErrorInvalidValue);  // A way to ask whether it is.
    given(device) = host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return serve([&](Call& call) {
    const Allocation* allocation = live_allocation(call, host);
    if (!is_page_locked(allocation)) fail(cudaErrorInvalidValue);
    given(flags) = call.context.heap.buffer_of(*allocation)->flags | cudaHostAllocMapped;
  });
}

// CUDA 12's structure ends after hostPointer.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return answer([&](Call& call) {
    const Allocation* allocation = live_allocation(call, pointer);
    given(attributes).type = allocation == nullptr        ? cudaMemoryTypeUnregistered
                             : is_page_locked(allocation) ? cudaMemoryTypeHost
                             : allocation->host_visible() ? cudaMemoryTypeManaged
                                                          : cudaMemoryTypeDevice;
    attributes->device = allocation != nullptr ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = allocation != nullptr ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = attributes->type != cudaMemoryTypeDevice ? const_cast<void*>(pointer) : nullptr;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve([&](Call& call) {
    offer(total, call.context.profile.memory_bytes);
    offer(free, call.context.profile.memory_bytes - call.context.heap.device_bytes());
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return serve([&](Call& call) { given(pointer) = pointer_to(call.context.modules.variable(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return serve([&](Call& call) { given(size) = call.context.modules.variable(symbol).size; });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return serve([&](Call& call) {
    check_managed(call, pointer, size);
    if (advice != cudaMemAdviseSetReadMostly && advice != cudaMemAdviseUnsetReadMostly) check_location(location);
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned /*flags*/,
                                 cudaStream_t stream) {
  return serve([&](Call& call) {
    check_managed(call, pointer, size);
    check_location(location);
    submit(call, stream, Nothing{});
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    check_managed(call, pointer, size);
    if (flags == cudaMemAttachSingle && call.context.streams.is_legacy(*call.stream(stream)))
      fail(cudaErrorInvalidValue);
    submit(call, stream, Nothing{});
  });
}
