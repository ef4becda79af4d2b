#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpwise::perf {

inline constexpr size_t kInstructionBytes = 16;

// The line of each instruction of a function, from the sequence that begins at `start` in a DWARF line table. Empty if
// the table is damaged. libdw cannot do this: the section has a name of NVIDIA's own, and every function lies at 0.
std::vector<uint32_t> read_line_sequence(std::span<const uint8_t> table, size_t start, size_t text_bytes);

}  // namespace warpwise::perf
