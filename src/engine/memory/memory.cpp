#include "engine/memory/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace warpwise::engine {
namespace {

constexpr uint64_t kGranule = 16 << 20;
constexpr uint64_t kGranules = (Memory::kArenaEnd - Memory::kArenaBegin) / kGranule;
// The gap on each side of an allocation. It is wide for as long as three quarters of the arena are free.
constexpr uint64_t kWideGap = uint64_t{4} << 30, kNarrowGap = 4 << 20;
// A freed block of the device heap, up to this size, is used again once so many others have been freed after it.
constexpr uint64_t kReusedHeapBytes = 16 << 10, kRecentHeapBlocks = 4096;

// Maps the same pages at `address`, for the host, and anywhere else, for the engine. Returns the second mapping.
uint8_t* map_twice(uint64_t address, uint64_t size) {
  void* host = mmap(reinterpret_cast<void*>(address), size, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (host == MAP_FAILED) return nullptr;
  void* engine = mremap(host, 0, size, MREMAP_MAYMOVE);
  if (engine != MAP_FAILED) return static_cast<uint8_t*>(engine);
  munmap(host, size);
  return nullptr;
}

bool mapped_twice(MemoryKind kind) { return kind == MemoryKind::kManaged || kind == MemoryKind::kPinned; }

}  // namespace

Memory::Memory(bool tracks_definedness) : tracks_definedness_(tracks_definedness) {
  granules_.reserve(kGranules * sizeof(Allocation*));
}

Memory::~Memory() {
  for (Allocation* allocation : live()) release(*allocation, {});
}

std::optional<Memory::Slot> Memory::take_slot(uint64_t size) {
  if (size > (kArenaEnd - kArenaBegin) / 2) return std::nullopt;
  const auto granules_with = [&](uint64_t gap) { return (size + 2 * gap + kGranule - 1) / kGranule; };
  const uint64_t wanted = granules_with(next_granule_ < kGranules / 4 ? kWideGap : kNarrowGap);
  if (next_granule_ + wanted <= kGranules) {
    next_granule_ += wanted;
    return Slot{next_granule_ - wanted, wanted, nullptr};
  }
  const auto oldest = std::ranges::find_if(freed_, [&](const Slot& slot) { return slot.granules >= wanted; });
  if (oldest == freed_.end()) return std::nullopt;
  Slot slot = std::move(*oldest);
  freed_.erase(oldest);
  assign(slot, nullptr);
  slot.allocation.reset();
  return slot;
}

void Memory::assign(const Slot& slot, Allocation* allocation) {
  std::fill_n(reinterpret_cast<Allocation**>(granules_.data()) + slot.first_granule, slot.granules, allocation);
}

Allocation* Memory::reuse_heap_block(uint64_t size) {
  auto spare = spare_heap_blocks_.extract(size);
  if (spare.empty()) return nullptr;
  Allocation* allocation = spare.mapped().allocation.get();
  allocation->storage.mark_unwritten(0, size);
  allocation->serial = ++next_serial_;
  allocation->freed = false;
  live_.emplace(allocation->serial, std::move(spare.mapped()));
  return allocation;
}

Allocation* Memory::allocate(MemoryKind kind, uint64_t size, report::HostSite site) {
  std::scoped_lock lock(mutex_);
  if (Allocation* reused = kind == MemoryKind::kHeap ? reuse_heap_block(size) : nullptr) {
    reused->allocated_at = std::move(site);
    return reused;
  }
  std::optional<Slot> slot = take_slot(size);
  if (!slot) return nullptr;
  const uint64_t gap = (slot->granules * kGranule - size) / 2 / kNarrowGap * kNarrowGap;
  const uint64_t address = kArenaBegin + slot->first_granule * kGranule + gap;
  try {
    uint8_t* bytes = mapped_twice(kind) ? map_twice(address, std::max<uint64_t>(size, 1)) : nullptr;
    if (mapped_twice(kind) && bytes == nullptr) throw std::bad_alloc();
    slot->allocation = std::make_unique<Allocation>(kind, address, size, tracks_definedness_, bytes);
  } catch (const std::bad_alloc&) {
    freed_.push_front(std::move(*slot));
    return nullptr;
  }
  Allocation* allocation = slot->allocation.get();
  allocation->serial = ++next_serial_;
  allocation->allocated_at = std::move(site);
  assign(*slot, allocation);
  live_.emplace(allocation->serial, std::move(*slot));
  return allocation;
}

Allocation* Memory::register_host(void* bytes, uint64_t size, report::HostSite site) {
  std::scoped_lock lock(mutex_);
  const auto address = reinterpret_cast<uint64_t>(bytes);
  const auto after = registered_.lower_bound(address + size);
  if (after != registered_.begin()) {
    const Allocation& before = *std::prev(after)->second;
    if (before.address + before.size > address) return nullptr;
  }
  Slot slot{0, 0,
            std::make_unique<Allocation>(MemoryKind::kRegistered, address, size, tracks_definedness_,
                                         static_cast<uint8_t*>(bytes))};
  Allocation* allocation = slot.allocation.get();
  allocation->serial = ++next_serial_;
  allocation->allocated_at = std::move(site);
  registered_[address] = allocation;
  live_.emplace(allocation->serial, std::move(slot));
  return allocation;
}

void Memory::release(Allocation& allocation, report::HostSite site) {
  std::scoped_lock lock(mutex_);
  auto entry = live_.extract(allocation.serial);
  if (entry.empty()) return;
  allocation.freed_at = std::move(site);
  allocation.freed = true;
  if (allocation.kind == MemoryKind::kHeap && allocation.size <= kReusedHeapBytes) {
    recent_heap_blocks_.push_back(std::move(entry.mapped()));
    if (recent_heap_blocks_.size() <= kRecentHeapBlocks) return;
    Slot& oldest = recent_heap_blocks_.front();
    const uint64_t size = oldest.allocation->size;
    spare_heap_blocks_.emplace(size, std::move(oldest));
    return recent_heap_blocks_.pop_front();
  }
  if (allocation.kind == MemoryKind::kRegistered) registered_.erase(allocation.address);
  if (mapped_twice(allocation.kind)) {
    munmap(reinterpret_cast<void*>(allocation.address), std::max<uint64_t>(allocation.size, 1));
    munmap(allocation.storage.bytes(), std::max<uint64_t>(allocation.size, 1));
  }
  allocation.storage.release();
  freed_.push_back(std::move(entry.mapped()));
}

Allocation* Memory::find(uint64_t address) const {
  if (in_arena(address)) return reinterpret_cast<Allocation**>(granules_.data())[(address - kArenaBegin) / kGranule];
  std::scoped_lock lock(mutex_);
  const auto after = registered_.upper_bound(address);
  if (after == registered_.begin()) return nullptr;
  Allocation* allocation = std::prev(after)->second;
  return allocation->contains(address, 1) ? allocation : nullptr;
}

std::vector<Allocation*> Memory::live() const {
  std::scoped_lock lock(mutex_);
  std::vector<Allocation*> allocations;
  allocations.reserve(live_.size());
  for (const auto& [serial, slot] : live_) allocations.push_back(slot.allocation.get());
  return allocations;
}

}  // namespace warpwise::engine
