#include "core/virtual_memory.hpp"

#include <sys/mman.h>

#include <bit>

#include "core/process.hpp"
#include "device/occupancy.hpp"

namespace warpwise::core {
namespace {

void require_granules(uint64_t address, uint64_t size) {
  if (size != 0 && (address | size) % kMappingGranule == 0) return;
  misuse(Status::kInvalidValue, "is given an address or a size that is not a whole number of granules",
         "round the size up to what cuMemGetAllocationGranularity returns");
}

void* map_pages(void* place, uint64_t size, int flags) {
  void* pages = mmap(place, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail(Status::kMemoryAllocation);
  return pages;
}

}  // namespace

PhysicalMemory::PhysicalMemory(Handles& handles, Device& device, uint64_t size, const report::HostSite& site)
    : Handled(handles), device(device), size(size) {
  require_granules(0, size);
  require_room(device, size, site);
  bytes = map_pages(nullptr, size, MAP_SHARED);
  device.heap.used_bytes += size;
}

PhysicalMemory::~PhysicalMemory() {
  munmap(bytes, size);
  device.heap.used_bytes -= size;
}

uint64_t VirtualMemory::reserve(uint64_t size, uint64_t alignment, const report::HostSite& site) {
  require_granules(0, size);
  require(alignment == 0 || std::has_single_bit(alignment), "is given an alignment that is no power of two");
  const uint64_t slack = alignment > kMappingGranule ? alignment : 0;
  engine::Allocation* allocation =
      size + slack < size ? nullptr
                          : process_.machine.memory().allocate(engine::MemoryKind::kDevice, size + slack, site);
  if (allocation == nullptr) fail(Status::kMemoryAllocation);
  const uint64_t address = device::round_up(allocation->address, std::max(slack, kMappingGranule));
  reservations_[address] = {size, allocation};
  return address;
}

void VirtualMemory::free(uint64_t address, uint64_t size, const report::HostSite& site) {
  const auto found = reservations_.find(address);
  require(found != reservations_.end() && found->second.size == size,
          "is given a range other than one that was reserved");
  require(!overlaps_mapping(address, size), "is given a range in which memory is still mapped");
  engine::Allocation& allocation = *found->second.allocation;
  reservations_.erase(found);
  process_.suite.on_free(allocation);
  process_.missing_sync.forget(allocation);
  process_.machine.memory().release(allocation, site);
}

engine::Allocation& VirtualMemory::reservation_around(uint64_t address, uint64_t size) const {
  const auto after = reservations_.upper_bound(address);
  if (after != reservations_.begin()) {
    const auto& [begin, reservation] = *std::prev(after);
    if (size <= reservation.size && address - begin <= reservation.size - size) return *reservation.allocation;
  }
  misuse(Status::kInvalidValue, "is given addresses that cuMemAddressReserve has not reserved");
}

void VirtualMemory::map(uint64_t address, uint64_t size, const std::shared_ptr<PhysicalMemory>& memory) {
  require_granules(address, size);
  engine::Allocation& allocation = reservation_around(address, size);
  require(size <= memory->size, "is given a size that is larger than the memory");
  require(!overlaps_mapping(address, size), "is given addresses that are already mapped");
  const uint64_t offset = address - allocation.address;
  if (mremap(memory->bytes, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, allocation.storage.bytes() + offset) == MAP_FAILED)
    fail(Status::kMemoryAllocation);
  mappings_[address] = {address, size, memory};
  if (!std::exchange(memory->was_mapped, true)) return allocation.storage.mark_unwritten(offset, size);
  for (const auto& [place, mapping] : mappings_) {
    if (mapping.memory != memory) continue;
    engine::Allocation& holder = reservation_around(place, mapping.size);
    holder.storage.mark_set(place - holder.address, mapping.size);
  }
}

std::vector<Mapping*> VirtualMemory::whole_mappings(uint64_t address, uint64_t size) {
  std::vector<Mapping*> found;
  for (uint64_t done = 0; done != size || found.empty(); done += found.back()->size) {
    const auto next = mappings_.find(address + done);
    require(next != mappings_.end() && next->second.size <= size - done,
            "is given a range that is not made of whole mappings");
    found.push_back(&next->second);
  }
  return found;
}

void VirtualMemory::unmap(uint64_t address, uint64_t size) {
  for (const Mapping* mapping : whole_mappings(address, size)) {
    const uint64_t place = mapping->address;
    const engine::Allocation& allocation = reservation_around(place, mapping->size);
    map_pages(allocation.storage.bytes() + (place - allocation.address), mapping->size, MAP_PRIVATE | MAP_FIXED);
    mappings_.erase(place);
  }
}

void VirtualMemory::permit(uint64_t address, uint64_t size, const Device& device, Permission permission) {
  for (Mapping* mapping : whole_mappings(address, size)) mapping->permissions[&device] = permission;
}

bool VirtualMemory::is_reservation(const engine::Allocation& allocation) const {
  const auto found = reservations_.lower_bound(allocation.address);
  return found != reservations_.end() && found->second.allocation == &allocation;
}

bool VirtualMemory::overlaps_mapping(uint64_t address, uint64_t size) const {
  const auto next = mappings_.lower_bound(address);
  return mapping_at(address) != nullptr || (next != mappings_.end() && next->first - address < size);
}

const Mapping* VirtualMemory::mapping_at(uint64_t address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  const Mapping& mapping = std::prev(after)->second;
  return address - mapping.address < mapping.size ? &mapping : nullptr;
}

bool VirtualMemory::is_mapped(uint64_t address, uint64_t size) const {
  for (uint64_t at = address; at - address < size;) {
    const Mapping* mapping = mapping_at(at);
    if (mapping == nullptr) return false;
    at = mapping->address + mapping->size;
  }
  return true;
}

}  // namespace warpwise::core
