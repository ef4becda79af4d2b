// Allocation
#include "core/transfer.hpp"
#include "device/occupancy.hpp"
#include "front/cudart/api.hpp"

using namespace warpwise;
using namespace warpwise::cudart;
using engine::Allocation;
using engine::MemoryKind;

namespace {

// Null for a size of 0.
Buffer* allocate(Call& call, void** pointer, MemoryKind kind, size_t size) {
  call.process.captures.forbid_unless_relaxed(call);
  given(pointer) = nullptr;
  if (size == 0) return nullptr;
  const Family family = kind == MemoryKind::kPinned ? Family::kPinned : Family::kDevice;
  Buffer& buffer = allocate_now(call, family, kind, size);
  *pointer = pointer_to(buffer.allocation.address);
  return &buffer;
}

size_t allocate_pitched(Call& call, void** pointer, const cudaExtent& extent) {
  const size_t pitch = device::round_up(extent.width, call.process.profile.architecture.textures.alignment);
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

bool is_page_locked(const Allocation* allocation) {
  return allocation != nullptr && allocation->host_visible() && allocation->kind != MemoryKind::kManaged;
}

// Managed memory lives in one place here, so a hint about it is only checked.
void check_managed(Call& call, const void* pointer, size_t size) {
  const Allocation* allocation = call.process.buffers.allocation_near(address_of(pointer));
  if (allocation == nullptr || allocation->kind != MemoryKind::kManaged) fail(Status::kInvalidValue);
  validate_range(call, address_of(pointer), size);
}

void check_location(Call& call, const cudaMemLocation& location) {
  if (location.type == cudaMemLocationTypeDevice) call.device(location.id);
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
    call.process.captures.forbid_unless_relaxed(call);
    require_flags(
        flags, cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly);
    require(pointer != nullptr && size != 0, "is given no memory");
    require(!engine::Memory::in_arena(address_of(pointer)), "is given memory that CUDA allocated");
    const auto buffer = call.process.buffers.register_host(call.context(), pointer, size, call.site());
    buffer->flags = flags;
    call.process.buffers.give(buffer);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return serve([&](Call& call) {
    require(call.process.buffers.live_allocation(address_of(pointer)) != nullptr,
            "is given memory that is not registered", Status::kHostMemoryNotRegistered);
    free_now(call, address_of(pointer), Family::kRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    if (!is_page_locked(call.process.buffers.live_allocation(address_of(host))))
      fail(Status::kInvalidValue);  // A way to ask whether it is.
    given(device) = host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return serve([&](Call& call) {
    const Allocation* allocation = call.process.buffers.live_allocation(address_of(host));
    if (!is_page_locked(allocation)) fail(Status::kInvalidValue);
    given(flags) = call.process.buffers.buffer_of(*allocation)->flags | cudaHostAllocMapped;
  });
}

// CUDA 12's structure ends after hostPointer.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return serve_despite_errors([&](Call& call) {
    const Allocation* allocation = call.process.buffers.live_allocation(address_of(pointer));
    given(attributes).type = allocation == nullptr        ? cudaMemoryTypeUnregistered
                             : is_page_locked(allocation) ? cudaMemoryTypeHost
                             : allocation->host_visible() ? cudaMemoryTypeManaged
                                                          : cudaMemoryTypeDevice;
    const Device* owner =
        allocation != nullptr ? call.process.buffers.device_of(*allocation, address_of(pointer)) : nullptr;
    attributes->device =
        allocation == nullptr ? cudaInvalidDeviceId : (owner != nullptr ? *owner : call.device_or_first()).ordinal;
    attributes->devicePointer = allocation != nullptr ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = attributes->type != cudaMemoryTypeDevice ? const_cast<void*>(pointer) : nullptr;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve([&](Call& call) {
    offer(total, call.process.profile.memory_bytes);
    offer(free, call.process.profile.memory_bytes - call.device().heap.used_bytes);
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return serve(
      [&](Call& call) { given(pointer) = pointer_to(call.process.libraries.variable(symbol, call.device()).address); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return serve([&](Call& call) { given(size) = call.process.libraries.variable(symbol, call.device()).size; });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return serve([&](Call& call) {
    check_managed(call, pointer, size);
    if (advice != cudaMemAdviseSetReadMostly && advice != cudaMemAdviseUnsetReadMostly) check_location(call, location);
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned /*flags*/,
                                 cudaStream_t stream) {
  return serve([&](Call& call) {
    Captures::forbid_in(*call.stream(stream));
    check_managed(call, pointer, size);
    if (size == 0) fail(Status::kInvalidValue);  // An empty array meets this, and loses nothing by it.
    require(location.type != cudaMemLocationTypeInvalid, "is given a location without a type");
    check_location(call, location);
    submit(call, stream, Nothing{});
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size, unsigned flags) {
  return serve([&](Call& call) {
    Captures::forbid_in(*call.stream(stream));
    call.process.captures.forbid_unless_relaxed(call);
    check_managed(call, pointer, size);
    const Allocation& whole = *call.process.buffers.allocation_near(address_of(pointer));
    require(address_of(pointer) == whole.address && (size == 0 || size == whole.size),
            "is given only a part of a buffer");
    if (flags == cudaMemAttachSingle && call.stream(stream)->is_legacy()) fail(Status::kInvalidValue);
    submit(call, stream, Nothing{});
  });
}
