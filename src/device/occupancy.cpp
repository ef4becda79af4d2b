// The toolkit's cuda_occupancy.h knows nothing before compute capability 3.0, so the rules are spelt out here. The
// tests compare the two wherever both apply.
#include "device/occupancy.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace warpwise::device {
namespace {

constexpr uint64_t kUnlimited = std::numeric_limits<uint32_t>::max();

uint64_t blocks_by_registers(const Architecture& architecture, uint64_t warps, uint32_t registers) {
  if (registers == 0) return kUnlimited;
  if (registers > architecture.max_registers_per_thread) return 0;
  const uint64_t rounded_warps = round_up(warps, architecture.warp_unit);
  if (architecture.major == 1) {  // A block gets its registers in one piece.
    return architecture.registers_per_multiprocessor /
           round_up(rounded_warps * kWarpSize * registers, architecture.register_unit);
  }
  const uint64_t per_warp = round_up(registers * kWarpSize, architecture.register_unit);
  if (per_warp * rounded_warps > architecture.registers_per_block) return 0;
  const uint64_t warps_per_part = architecture.registers_per_multiprocessor / architecture.warp_unit / per_warp;
  return warps_per_part * architecture.warp_unit / warps;
}

uint64_t blocks_by_shared_memory(const Architecture& architecture, uint64_t bytes) {
  if (bytes > architecture.shared_bytes_per_block_opt_in) return 0;
  const uint64_t taken = round_up(bytes + architecture.reserved_shared_bytes, architecture.shared_unit);
  return taken == 0 ? kUnlimited : architecture.shared_bytes_per_multiprocessor / taken;
}

}  // namespace

std::string_view name(Resource resource) {
  constexpr std::string_view kNames[] = {"warp slots", "block slots", "registers", "shared memory"};
  return kNames[static_cast<size_t>(resource)];
}

Occupancy occupancy(const Architecture& architecture, const BlockUse& use) {
  if (use.threads == 0 || use.threads > architecture.max_threads_per_block) return {};
  const uint64_t warps = divide_up(use.threads, kWarpSize);
  const auto [blocks, limited_by] = std::min<std::pair<uint64_t, Resource>>({
      {architecture.max_warps_per_multiprocessor / warps, Resource::kWarps},
      {architecture.max_blocks_per_multiprocessor, Resource::kBlocks},
      {blocks_by_registers(architecture, warps, use.registers), Resource::kRegisters},
      {blocks_by_shared_memory(architecture, use.shared_bytes), Resource::kSharedMemory},
  });
  const auto resident_warps = static_cast<uint32_t>(blocks * warps);
  return {static_cast<uint32_t>(blocks), resident_warps,
          static_cast<double>(resident_warps) / architecture.max_warps_per_multiprocessor, limited_by};
}

uint32_t max_threads_for_registers(const Architecture& architecture, uint32_t registers) {
  uint32_t warps = architecture.max_threads_per_block / kWarpSize;
  while (warps > 0 && blocks_by_registers(architecture, warps, registers) == 0) --warps;
  return warps * kWarpSize;
}

}  // namespace warpwise::device
