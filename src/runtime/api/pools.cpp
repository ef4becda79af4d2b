// Memory pools
#include "runtime/call.hpp"

using namespace warpwise::runtime;

namespace {

void allocate_in_stream(Call& call, void** pointer, size_t size, const std::shared_ptr<Pool>& pool,
                        cudaStream_t handle) {
  Heap& heap = call.context.heap;
  const auto stream = call.stream(handle);
  given(pointer) = nullptr;
  if (size == 0) return;
  const auto buffer = heap.allocate(Family::kDevice, warpwise::engine::MemoryKind::kDevice, size, call.site());
  buffer->pool = stream->capturing.capture ? heap.graph_pool : pool;
  submit(call, *stream, AllocateMemory{buffer});
  *pointer = pointer_to(buffer->allocation.address);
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

void require_device_memory(const cudaMemLocation& location, cudaMemAllocationType type) {
  if (location.type != cudaMemLocationTypeDevice || type != cudaMemAllocationTypePinned) {
    unsupported("a pool of host or managed memory");
  }
  require_device(location.id);
}

}  // namespace

cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream) {
  return serve([&](Call& call) { allocate_in_stream(call, pointer, size, call.context.heap.current_pool, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return serve([&](Call& call) { allocate_in_stream(call, pointer, size, Pool::from(pool), stream); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return serve([&](Call& call) {
    if (pointer != nullptr) submit(call, stream, FreeMemory{address_of(pointer)});
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return serve([&](Call&) {
    require_device_memory(given(properties).location, properties->allocType);
    given(pool) = std::make_shared<Pool>()->hand_out();
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return serve([&](Call& call) {
    Heap& heap = call.context.heap;
    const auto pool = Pool::from(handle);
    require(pool != heap.default_pool, "is given the device's default pool");
    if (pool == heap.current_pool) heap.current_pool = heap.default_pool;
    pool->destroy();
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return serve([&](Call& call) {
    require_device(device);
    given(pool) = call.context.heap.default_pool->handle();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return serve([&](Call& call) {
    require_device(device);
    given(pool) = call.context.heap.current_pool->handle();
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return serve([&](Call& call) {
    require_device(device);
    call.context.heap.current_pool = Pool::from(pool);
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return serve([&](Call& call) {
    require_device_memory(given(location), type);
    given(pool) = call.context.heap.default_pool->handle();
  });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return serve([&](Call& call) {
    require_device_memory(given(location), type);
    given(pool) = call.context.heap.current_pool->handle();
  });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return serve([&](Call& call) {
    require_device_memory(given(location), type);
    call.context.heap.current_pool = Pool::from(pool);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) {
  return serve([&](Call&) { Pool::from(pool)->trim(keep); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return serve([&](Call&) {
    const auto pool = Pool::from(handle);
    if (const uint64_t* bytes = counter(*pool, attribute)) {
      given(static_cast<uint64_t*>(value)) = *bytes;
    } else {
      given(static_cast<int*>(value)) = pool->reuse_policies.try_emplace(attribute, 1).first->second;
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return serve([&](Call&) {
    const auto pool = Pool::from(handle);
    if (uint64_t* bytes = counter(*pool, attribute)) {
      require(bytes != &pool->used && bytes != &pool->reserved, "is given an attribute that can only be read");
      *bytes = given(static_cast<uint64_t*>(value));
    } else {
      pool->reuse_policies[attribute] = given(static_cast<int*>(value));
    }
  });
}

// The one device can always reach its own pools.
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* accesses, size_t count) {
  return serve([&](Call&) {
    Pool::from(pool);
    for (const cudaMemAccessDesc& access : std::span(accesses, count)) require_device(access.location.id);
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return serve([&](Call&) {
    Pool::from(pool);
    require_device(given(location).id);
    given(flags) =
        location->type == cudaMemLocationTypeDevice ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return serve([&](Call& call) {
    require_device(device);
    given(static_cast<uint64_t*>(value)) = counter(*call.context.heap.graph_pool, attribute);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return serve([&](Call& call) {
    require_device(device);
    require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh,
            "is given an attribute that can only be read");
    counter(*call.context.heap.graph_pool, attribute) = given(static_cast<uint64_t*>(value));
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return serve([&](Call& call) {
    require_device(device);
    call.context.heap.graph_pool->trim(0);
  });
}
