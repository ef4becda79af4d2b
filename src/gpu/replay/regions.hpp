// The memory that a launch might write, and what its arguments reveal about it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu/replay/passes.hpp"

namespace warpwise::gpu {

struct Allocation {
  uintptr_t address = 0;
  uint64_t bytes = 0;
  uint64_t padding = 0;  // How many bytes after it can be touched without a fault. Other allocations may lie there.
};

struct Argument {
  std::string type;  // "float const*", or empty if unknown.
  std::vector<char> value;
};

struct Region {
  enum class Role : uint8_t {
    kOther,
    kOutput,  // The kernel was given a pointer through which it may write here.
    kGuard,   // Padding after an allocation, where an overrun would otherwise go unnoticed.
  };

  char* address = nullptr;
  uint64_t bytes = 0;
  Element element = Element::kByte;
  Role role = Role::kOther;
};

// In the order of `allocations`, which unlike their addresses is the same in every run; the guards come last.
std::vector<Region> regions_of(const std::vector<Allocation>& allocations, const std::vector<Argument>& arguments);

// The aligned 64-bit words of an argument: any of them may be a pointer or a handle.
std::vector<uint64_t> words_of(const Argument& argument);

}  // namespace warpwise::gpu
