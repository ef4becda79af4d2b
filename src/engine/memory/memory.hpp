// The device's address space. Allocations lie far apart in a range that the host never maps, so an overrun cannot
// reach a neighbour, a freed address is not soon reused, and the host traps when it follows a device pointer.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/memory/storage.hpp"
#include "report/finding.hpp"

namespace warpwise::engine {

enum class MemoryKind : uint8_t {
  kDevice,      // cudaMalloc and its kin
  kManaged,     // cudaMallocManaged, __managed__
  kPinned,      // cudaMallocHost
  kRegistered,  // cudaHostRegister: stays at its host address
  kVariable,    // __device__
  kConstant,    // __constant__
  kHeap,        // malloc in a kernel
};

struct Allocation {
  Allocation(MemoryKind kind, uint64_t address, uint64_t size, bool tracks_definedness, uint8_t* bytes)
      : kind(kind), address(address), size(size), storage(size, tracks_definedness, bytes) {}

  // The host may use such memory directly, so it always starts as set.
  bool host_visible() const {
    return kind == MemoryKind::kManaged || kind == MemoryKind::kPinned || kind == MemoryKind::kRegistered;
  }
  bool contains(uint64_t first, uint64_t count) const {
    return first - address <= size && count <= size - (first - address);
  }

  const MemoryKind kind;
  const uint64_t address, size;
  uint64_t serial = 0;  // Counts allocations, and so names one for good.
  Storage storage;
  std::string name;                   // Of a variable, demangled.
  uint64_t pitch = 0, row_bytes = 0;  // Of a pitched allocation; the rest of each row is padding.
  report::HostSite allocated_at, freed_at;
  std::atomic<bool> freed = false;
};

// Safe to use from several threads. An Allocation outlives its release, until its addresses are needed again.
// A small block of the device heap is used again sooner, under a new serial, since kernels may take millions of them.
class Memory {
 public:
  static constexpr uint64_t kArenaBegin = uint64_t{0x20} << 40, kArenaEnd = uint64_t{0x40} << 40;
  static bool in_arena(uint64_t address) { return address - kArenaBegin < kArenaEnd - kArenaBegin; }

  explicit Memory(bool tracks_definedness);
  ~Memory();

  // Null when there is no room. The address is page-aligned. Managed and pinned memory is also mapped at that address
  // for the host, which may mprotect it freely: the engine uses a second mapping, storage.bytes().
  Allocation* allocate(MemoryKind kind, uint64_t size, report::HostSite site);
  // Makes host memory reachable from kernels. Null if it overlaps a registered range.
  Allocation* register_host(void* bytes, uint64_t size, report::HostSite site);
  void release(Allocation& allocation, report::HostSite site);

  // The allocation that an address belongs to: it may be freed, and the address may lie in the gap around it.
  Allocation* find(uint64_t address) const;
  // In order of allocation.
  std::vector<Allocation*> live() const;

 private:
  struct Slot {
    uint64_t first_granule = 0, granules = 0;
    std::unique_ptr<Allocation> allocation;
  };
  std::optional<Slot> take_slot(uint64_t size);
  Allocation* reuse_heap_block(uint64_t size);
  void assign(const Slot& slot, Allocation* allocation);

  bool tracks_definedness_;
  mutable std::mutex mutex_;
  Plane granules_;  // An Allocation* for each granule of the arena.
  uint64_t next_granule_ = 0, next_serial_ = 0;
  std::map<uint64_t, Slot> live_;  // By serial.
  std::deque<Slot> freed_, recent_heap_blocks_;
  std::multimap<uint64_t, Slot> spare_heap_blocks_;  // By size.
  std::map<uint64_t, Allocation*> registered_;       // By address.
};

}  // namespace warpwise::engine
