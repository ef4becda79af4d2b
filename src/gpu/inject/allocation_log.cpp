#include "gpu/inject/allocation_log.hpp"

#include <array>
#include <map>

#include "gpu/driver.hpp"

namespace warpwise::gpu {
namespace {

// All zero for an address that the driver no longer knows, as after cudaDeviceReset.
struct Placement {
  CUdeviceptr on_device = 0, mapping = 0;
  size_t mapping_bytes = 0;
  int device = 0;
};

Placement placement_of(CUdeviceptr address) {
  Placement found;
  std::array attributes = {CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                           CU_POINTER_ATTRIBUTE_MAPPING_SIZE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, attributes.size()> values = {&found.on_device, &found.mapping, &found.mapping_bytes, &found.device};
  const CUresult result = driver().cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  return result == CUDA_SUCCESS ? found : Placement{};
}

}  // namespace

void AllocationLog::read(const MemoryActivity& activity) {
  if (activity.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE) {
    entries_.erase(activity.address);
  } else if (activity.memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_ARRAY && activity.bytes > 0) {
    entries_[activity.address] = {next_order_++, activity.bytes, activity.memoryKind};
  }
}

std::vector<Allocation> AllocationLog::reachable_from(CUdevice device) const {
  std::map<uint64_t, Allocation> by_order;
  for (const auto& [address, entry] : entries_) {
    const Placement place = placement_of(address);
    const uint64_t end = address + entry.bytes, mapping_end = place.mapping + place.mapping_bytes;
    const bool allocated = entry.kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    const bool on_one_gpu = allocated || entry.kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC;
    if (place.on_device == 0 || (on_one_gpu && place.device != device)) continue;
    // What follows a variable or pinned memory may belong to the driver or the host's heap.
    const bool padded = (allocated || entry.kind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) && mapping_end > end;
    by_order[entry.order] = {place.on_device, entry.bytes, padded ? mapping_end - end : 0};
  }
  std::vector<Allocation> allocations;
  allocations.reserve(by_order.size());
  for (const auto& [order, allocation] : by_order) allocations.push_back(allocation);
  return allocations;
}

}  // namespace warpwise::gpu
