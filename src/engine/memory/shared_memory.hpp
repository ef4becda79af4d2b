// The shared memory of one block. Each variable has a storage and a slot of addresses to itself (addresses.hpp).
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/code/kernel.hpp"
#include "engine/memory/storage.hpp"

namespace warpwise::engine {

class SharedMemory {
 public:
  struct Slot {
    std::unique_ptr<Storage> storage;  // Null for a slot that holds nothing.
    uint32_t variable = 0;             // Its index in Kernel::shared.
    uint32_t offset = 0;               // Where hardware would put it.
    uint32_t tile_address = 0;
  };

  void begin_launch(const Kernel& kernel, uint32_t dynamic_bytes, bool tracks_definedness);
  // Makes every byte unwritten, but for the driver's reserved part.
  void begin_block();
  // See Storage::extend_prefix.
  void extend_prefixes();

  // Null if no variable has that slot.
  const Slot* find(unsigned number) const {
    return number < slots_.size() && slots_[number].storage ? &slots_[number] : nullptr;
  }
  // The whole address that a matrix descriptor means. If no variable holds it, that in the one before.
  uint32_t address_of_tile(uint32_t tile_address) const;

 private:
  std::vector<Slot> slots_;
  Storage* reserved_ = nullptr;
};

}  // namespace warpwise::engine
