#include "core/reach.hpp"

#include "core/process.hpp"

namespace warpwise::core {
namespace {

using checks::host::Reach;

Reach reach_of_mapping(const Device& device, uint64_t address) {
  const Mapping* mapping = device.process.virtual_memory.mapping_at(address);
  if (mapping == nullptr) {
    const uint64_t granule = address / kMappingGranule * kMappingGranule;
    return {granule, granule + kMappingGranule, Reach::Obstacle::kUnmapped};
  }
  const Permission permission = mapping->permission_of(device);
  return {mapping->address, mapping->address + mapping->size,
          permission == Permission::kReadWrite ? Reach::Obstacle::kNone
          : permission == Permission::kRead    ? Reach::Obstacle::kReadOnly
                                               : Reach::Obstacle::kNoPermission};
}

Reach reach_of_allocation(const Device& device, const engine::Allocation& allocation) {
  Reach reach{allocation.address, allocation.address + allocation.size};
  const Buffer* buffer = device.process.buffers.buffer_of(allocation);
  if (buffer == nullptr || allocation.host_visible() || &buffer->device == &device) return reach;
  reach.owner = buffer->device.ordinal;
  if (!buffer->pool) {
    if (!device.has_peer(buffer->device)) reach.obstacle = Reach::Obstacle::kNoPeerAccess;
  } else if (buffer->pool != buffer->device.heap.graph_pool && !buffer->pool->peers.contains(&device)) {
    reach.obstacle = Reach::Obstacle::kNoPoolAccess;
  }
  return reach;
}

}  // namespace

checks::host::ReachMap reach_of(const Device& device) {
  if (device.process.devices.size() == 1 && !device.process.virtual_memory.in_use()) return nullptr;
  return [&device](const engine::Allocation& allocation, uint64_t address) {
    return device.process.virtual_memory.is_reservation(allocation) ? reach_of_mapping(device, address)
                                                                    : reach_of_allocation(device, allocation);
  };
}

}  // namespace warpwise::core
