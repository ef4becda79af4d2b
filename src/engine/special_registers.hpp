// The special registers whose value is fixed for a thread's whole life.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace warpwise::engine {

class Block;

struct SpecialRegister {
  enum class Varies : uint8_t { kByLaunch, kByBlock, kByThread };
  std::string_view name;
  Varies varies;
  uint64_t (*value)(const Block& block, uint32_t thread);
};

std::span<const SpecialRegister> special_registers();

// The driver reserves shared memory in each block, and cooperative groups keep the barriers of their large tiles in
// the part that this register points to. It is a shared variable of that name, which starts as zeros and does not count
// towards the kernel's own.
inline constexpr std::string_view kReservedSharedName = "%reserved_smem_offset_1";
inline constexpr uint32_t kReservedSharedBytes = 288;

}  // namespace warpwise::engine
