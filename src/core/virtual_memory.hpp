// Address ranges that the program reserves, and the memory that it maps into them.
//
// A reservation is one allocation of the engine. Physical memory is a shared mapping of the host, which is mapped again
// over the part of the allocation that the program names, so it keeps its contents when it moves and may be in several
// places at once. The shadows do not move with it: memory that has been mapped before counts as set.
#pragma once

#include <map>

#include "core/heap.hpp"

namespace warpwise::core {

inline constexpr uint64_t kMappingGranule = 2 << 20;

enum class Permission : uint8_t { kNone, kRead, kReadWrite };

struct PhysicalMemory : Handled {
  static constexpr const char* kNoun = "a memory handle";
  static constexpr Status kInvalid = Status::kInvalidValue;

  PhysicalMemory(Handles& handles, Device& device, uint64_t size, const report::HostSite& site);
  ~PhysicalMemory() override;

  Device& device;
  const uint64_t size;
  void* bytes = nullptr;
  bool was_mapped = false;
  unsigned retained = 0;  // By the program.
};

struct Mapping {
  Permission permission_of(const Device& device) const {
    const auto found = permissions.find(&device);
    return found != permissions.end() ? found->second : Permission::kNone;
  }

  uint64_t address = 0, size = 0;
  std::shared_ptr<PhysicalMemory> memory;
  std::map<const Device*, Permission> permissions;
};

// Every method throws what the driver would refuse.
class VirtualMemory {
 public:
  explicit VirtualMemory(Process& process) : process_(process) {}

  uint64_t reserve(uint64_t size, uint64_t alignment, const report::HostSite& site);
  void free(uint64_t address, uint64_t size, const report::HostSite& site);
  void map(uint64_t address, uint64_t size, const std::shared_ptr<PhysicalMemory>& memory);
  void unmap(uint64_t address, uint64_t size);
  void permit(uint64_t address, uint64_t size, const Device& device, Permission permission);
  void clear() { mappings_.clear(); }

  bool in_use() const { return !reservations_.empty(); }
  bool is_reservation(const engine::Allocation& allocation) const;
  // Null if nothing is mapped there.
  const Mapping* mapping_at(uint64_t address) const;
  // Whether all of these bytes are mapped.
  bool is_mapped(uint64_t address, uint64_t size) const;

 private:
  struct Reservation {
    uint64_t size = 0;
    engine::Allocation* allocation = nullptr;
  };

  engine::Allocation& reservation_around(uint64_t address, uint64_t size) const;
  std::vector<Mapping*> whole_mappings(uint64_t address, uint64_t size);
  bool overlaps_mapping(uint64_t address, uint64_t size) const;

  Process& process_;
  std::map<uint64_t, Reservation> reservations_;  // By address.
  std::map<uint64_t, Mapping> mappings_;          // By address.
};

}  // namespace warpwise::core
