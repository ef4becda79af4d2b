// Memory pools
#include "front/cudart/api.hpp"

using namespace warpwise::cudart;

namespace {

// Without a pool, the current one of the stream's device is meant.
void allocate_in_stream(Call& call, void** pointer, size_t size, std::shared_ptr<Pool> pool, cudaStream_t handle) {
  const auto stream = call.stream(handle);
  if (!stream->capturing.capture) call.process.captures.forbid_unless_relaxed(call);
  given(pointer) = nullptr;
  if (size == 0) return;
  if (!pool) pool = stream->device.heap.current_pool;
  if (!stream->capturing.capture && size > pool->most_bytes - pool->used) fail(Status::kMemoryAllocation);
  Device& device = pool->device;
  const auto buffer = call.process.buffers.allocate(*device.primary, Family::kDevice,
                                                    warpwise::engine::MemoryKind::kDevice, size, call.site());
  buffer->pool = stream->capturing.capture ? device.heap.graph_pool : pool;
  submit(call, *stream, AllocateMemory{buffer});
  *pointer = pointer_to(buffer->allocation.address);
}

void free_in_stream(Call& call, uint64_t address, Stream& stream) {
  const Buffers& buffers = call.process.buffers;
  const warpwise::engine::Allocation* allocation = buffers.allocation_near(address);
  const Buffer* buffer = allocation != nullptr ? buffers.buffer_of(*allocation) : nullptr;
  if (buffer != nullptr && allocation->kind == warpwise::engine::MemoryKind::kManaged)
    misuse(Status::kNotSupported, "cannot free managed memory", "call cudaFree");
  if (!stream.capturing.capture) {
    call.process.captures.forbid_unless_relaxed(call);
  } else if (buffer == nullptr || buffer->pool != buffer->device.heap.graph_pool) {
    misuse(Status::kInvalidValue, "is captured, but its memory was not allocated by a graph",
           "free it after the capture, or allocate it inside with cudaMallocAsync");
  }
  submit(call, stream, FreeMemory{address});
}

// The marks of the highest use can only be reset.
void reset_mark(uint64_t& mark, const void* value) {
  require(given(static_cast<const uint64_t*>(value)) == 0, "can only set a high mark to 0");
  mark = 0;
}

// Null for a policy of reuse.
uint64_t* counter(Pool& pool, cudaMemPoolAttr attribute) {
  require(attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolAttrUsedMemHigh,
          "is given an unknown attribute");
  const std::array counters = {&pool.release_threshold, &pool.reserved, &pool.reserved_high, &pool.used,
                               &pool.used_high};
  return attribute >= cudaMemPoolAttrReleaseThreshold ? counters[attribute - cudaMemPoolAttrReleaseThreshold] : nullptr;
}

uint64_t& counter(Pool& pool, cudaGraphMemAttributeType attribute) {
  require(attribute <= cudaGraphMemAttrReservedMemHigh, "is given an unknown attribute");
  return *std::array{&pool.used, &pool.used_high, &pool.reserved, &pool.reserved_high}[attribute];
}

Device& device_at(Call& call, const cudaMemLocation& location, cudaMemAllocationType type) {
  if (location.type != cudaMemLocationTypeDevice || type != cudaMemAllocationTypePinned) {
    unsupported("a pool of host or managed memory");
  }
  return call.device(location.id);
}

void make_current(Device& device, std::shared_ptr<Pool> pool) {
  require(&pool->device == &device, "is given a pool of another device");
  device.heap.current_pool = std::move(pool);
}

}  // namespace

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return serve([&](Call& call) { allocate_in_stream(call, pointer, size, nullptr, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return serve([&](Call& call) { allocate_in_stream(call, pointer, size, call.find<Pool>(pool), stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return serve([&](Call& call) {
    if (pointer != nullptr) free_in_stream(call, address_of(pointer), *call.stream(stream));
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return serve([&](Call& call) {
    const cudaMemPoolProps& wanted = given(properties);
    const auto created = call.make<Pool>(device_at(call, wanted.location, wanted.allocType));
    if (wanted.maxSize != 0) created->limit_to(wanted.maxSize);
    given(pool) = created->hand_out(nullptr);
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return serve([&](Call& call) {
    const auto pool = call.find<Pool>(handle);
    Heap& heap = pool->device.heap;
    require(pool != heap.default_pool, "is given the device's default pool");
    if (pool == heap.current_pool) heap.current_pool = heap.default_pool;
    pool->destroy();
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return serve([&](Call& call) { given(pool) = call.device(device).heap.default_pool->handle(); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return serve([&](Call& call) { given(pool) = call.device(device).heap.current_pool->handle(); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return serve([&](Call& call) { make_current(call.device(device), call.find<Pool>(pool)); });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return serve([&](Call& call) { given(pool) = device_at(call, given(location), type).heap.default_pool->handle(); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return serve([&](Call& call) { given(pool) = device_at(call, given(location), type).heap.current_pool->handle(); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return serve([&](Call& call) { make_current(device_at(call, given(location), type), call.find<Pool>(pool)); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) {
  return serve([&](Call& call) { call.find<Pool>(pool)->trim(keep); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return serve([&](Call& call) {
    const auto pool = call.find<Pool>(handle);
    if (const uint64_t* bytes = counter(*pool, attribute)) {
      given(static_cast<uint64_t*>(value)) = *bytes;
    } else {
      given(static_cast<int*>(value)) = pool->reuse_policies.try_emplace(attribute, 1).first->second;
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return serve([&](Call& call) {
    const auto pool = call.find<Pool>(handle);
    if (uint64_t* bytes = counter(*pool, attribute)) {
      require(bytes != &pool->used && bytes != &pool->reserved, "is given an attribute that can only be read");
      if (bytes != &pool->release_threshold) return reset_mark(*bytes, value);
      *bytes = given(static_cast<uint64_t*>(value));
    } else {
      pool->reuse_policies[attribute] = given(static_cast<int*>(value));
    }
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* accesses, size_t count) {
  return serve([&](Call& call) {
    const auto pool = call.find<Pool>(handle);
    for (const auto& [location, flags] : std::span(accesses, count)) {
      const Device* device = &call.device(location.id);
      if (flags == cudaMemAccessFlagsProtNone) {
        pool->peers.erase(device);
      } else {
        pool->peers.insert(device);
      }
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t handle, cudaMemLocation* location) {
  return serve([&](Call& call) {
    const auto pool = call.find<Pool>(handle);
    const Device* device = &call.device(given(location).id);
    const bool reaches =
        location->type == cudaMemLocationTypeDevice && (device == &pool->device || pool->peers.contains(device));
    given(flags) = reaches ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return serve([&](Call& call) {
    given(static_cast<uint64_t*>(value)) = counter(*call.device(device).heap.graph_pool, attribute);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return serve([&](Call& call) {
    require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh,
            "is given an attribute that can only be read");
    reset_mark(counter(*call.device(device).heap.graph_pool, attribute), value);
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return serve([&](Call& call) { call.device(device).heap.graph_pool->trim(0); });
}
