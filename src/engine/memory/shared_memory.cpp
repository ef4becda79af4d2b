#include "engine/memory/shared_memory.hpp"

#include "engine/memory/addresses.hpp"

namespace warpwise::engine {

void SharedMemory::begin_launch(const Kernel& kernel, uint32_t dynamic_bytes, bool tracks_definedness) {
  slots_.resize(kDynamicSharedSlot + 1 + kernel.shared.size());
  for (uint32_t variable = 0; variable < kernel.shared.size(); ++variable) {
    const SharedVariable& declared = kernel.shared[variable];
    const bool dynamic = declared.name.empty();
    const uint32_t size = dynamic ? dynamic_bytes : declared.size;
    Slot& slot = slots_[kDynamicSharedSlot + (dynamic ? 0 : 1 + variable)];
    if (!slot.storage || slot.storage->size() != size)
      slot.storage = std::make_unique<Storage>(size, tracks_definedness);
    slot.variable = variable;
    slot.offset = declared.offset;
    slot.tile_address = declared.tile_address;
    if (declared.name == kReservedSharedName) reserved_ = slot.storage.get();
  }
}

void SharedMemory::begin_block() {
  for (const Slot& slot : slots_) {
    if (slot.storage) slot.storage->mark_unwritten(0, slot.storage->size());
  }
  if (reserved_ != nullptr) reserved_->fill(0, 0, kReservedSharedBytes);
}

uint32_t SharedMemory::address_of_tile(uint32_t tile_address) const {
  unsigned nearest = 0;
  for (unsigned number = 0; number < slots_.size(); ++number) {
    const Slot& slot = slots_[number];
    if (slot.storage && slot.tile_address <= tile_address && slot.tile_address >= slots_[nearest].tile_address)
      nearest = number;
  }
  return shared_address(nearest) + tile_address;
}

void SharedMemory::extend_prefixes() {
  for (const Slot& slot : slots_) {
    if (slot.storage) slot.storage->extend_prefix();
  }
}

}  // namespace warpwise::engine
