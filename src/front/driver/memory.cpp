// Allocation and pointers
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

// What the attributes of a pointer are read from. Everything is null for pageable memory.
struct Pointee {
  Pointee(Call& call, CUdeviceptr address) : allocation(call.process.buffers.live_allocation(address)) {
    if (allocation == nullptr) return;
    buffer = call.process.buffers.buffer_of(*allocation);
    device = call.process.buffers.device_of(*allocation, address);
    if (device == nullptr) device = &call.device_or_first();
  }

  const engine::Allocation* allocation;
  const Buffer* buffer = nullptr;
  Device* device = nullptr;
};

void read_attribute(const Pointee& pointee, CUdeviceptr address, CUpointer_attribute attribute, void* value) {
  const auto store = [&]<class T>(T result) { given(static_cast<T*>(value)) = result; };
  const engine::Allocation* allocation = pointee.allocation;
  const bool known = allocation != nullptr, managed = known && allocation->kind == engine::MemoryKind::kManaged;
  const bool on_host = known && allocation->host_visible() && !managed;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store(known ? (pointee.buffer != nullptr ? pointee.buffer->context : pointee.device->primary)->handle()
                         : Handle());
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store(unsigned(known ? on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE : 0));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store(known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store(known && !allocation->host_visible() ? 0 : address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return store(known ? allocation->serial : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store(managed);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return store(known);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store(known ? pointee.device->ordinal : int{CU_DEVICE_INVALID});
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store(known ? allocation->address : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store(known ? allocation->size : 0);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return store(known ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return store(pointee.buffer != nullptr && pointee.buffer->pool ? pointee.buffer->pool->handle() : Handle());
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
      return store(false);
    default:
      unsupported("attribute " + std::to_string(attribute));
  }
}

}  // namespace

// The runtime allows a size of 0, and the driver does not. Programs pass over that error, so it is no finding.
CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  if (size == 0) return serve([](Call&) { fail(Status::kInvalidValue); });
  return through_runtime([&] { return cudaMalloc(as_pointer(address), size); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  if (element_bytes != 4 && element_bytes != 8 && element_bytes != 16)
    return serve([](Call&) { misuse(Status::kInvalidValue, "is given an element size other than 4, 8 or 16"); });
  return through_runtime([&] { return cudaMallocPitch(as_pointer(address), pitch, width, height); });
}

// No finding for pageable memory in these: they are the way to ask what a pointer is.
CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  return serve([&](Call& call) {
    const engine::Allocation* allocation = call.process.buffers.live_allocation(address);
    if (allocation == nullptr) fail(Status::kSymbolNotFound);
    const Mapping* mapping = call.process.virtual_memory.mapping_at(address);
    offer(base, mapping != nullptr ? mapping->address : allocation->address);
    offer(size, mapping != nullptr ? mapping->size : allocation->size);
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return serve_despite_errors([&](Call& call) {
    const Pointee pointee(call, address);
    if (pointee.allocation == nullptr ||
        (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !pointee.allocation->host_visible()))
      fail(Status::kInvalidValue);
    read_attribute(pointee, address, attribute, value);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  return serve_despite_errors([&](Call& call) {
    const Pointee pointee(call, address);
    for (unsigned i = 0; i < count; ++i) read_attribute(pointee, address, (&given(attributes))[i], (&given(values))[i]);
  });
}
