// How many blocks a multiprocessor holds at once.
#pragma once

#include <cstdint>
#include <string_view>

#include "device/profile.hpp"

namespace warpwise::device {

// What one block takes.
struct BlockUse {
  uint32_t threads = 0;
  uint32_t registers = 0;     // Per thread.
  uint64_t shared_bytes = 0;  // Static and dynamic together.
};

enum class Resource : uint8_t { kWarps, kBlocks, kRegisters, kSharedMemory };
std::string_view name(Resource resource);  // "registers"

struct Occupancy {
  uint32_t blocks = 0, warps = 0;  // Per multiprocessor; 0 if the block does not fit.
  double fraction = 0;             // Of the warps that a multiprocessor can hold.
  Resource limited_by = Resource::kWarps;
};

// Equals cudaOccupancyMaxActiveBlocksPerMultiprocessor for a kernel that has asked for all the shared memory it may.
Occupancy occupancy(const Architecture& architecture, const BlockUse& use);

// The largest block that the register file holds: cudaFuncAttributes::maxThreadsPerBlock without launch bounds.
uint32_t max_threads_for_registers(const Architecture& architecture, uint32_t registers);

constexpr uint64_t divide_up(uint64_t count, uint64_t unit) { return count / unit + (count % unit != 0 ? 1 : 0); }
constexpr uint64_t round_up(uint64_t count, uint64_t unit) { return divide_up(count, unit) * unit; }

}  // namespace warpwise::device
