// For an operation that the host computes and that only moves elements: what was unset before must be unset after.
#pragma once

#include <span>

#include "core/call.hpp"

namespace warpwise::core {

// Elements that lie side by side in one allocation, from `address` on, with a flag for each.
struct FlaggedElements {
  uint64_t address = 0, element_bytes = 1;
  std::span<bool> flags;
};

// These throw Status::kInvalidValue unless the bytes lie in a live allocation.
bool has_unset_bytes(Process& process, uint64_t address, uint64_t size);
// Raises the flag of each element that has an unset byte, and leaves the others alone.
void find_unset_elements(Process& process, const FlaggedElements& elements);
// Makes the flagged elements unset. Findings will blame the first unset bytes of the allocation at `source`.
void unset_elements(Call& call, const FlaggedElements& elements, uint64_t source);

}  // namespace warpwise::core
