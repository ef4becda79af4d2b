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

}  // namespace warpwise::engine
