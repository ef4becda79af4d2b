// What ptxas recorded about a kernel in the machine code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace warpwise::perf {

// The registers per thread of the kernel with this mangled name. `cubin` is an ELF image from a fat binary, already
// decompressed. Empty if the image lacks the kernel or is damaged.
std::optional<uint32_t> compiled_registers(std::span<const uint8_t> cubin, std::string_view symbol);

}  // namespace warpwise::perf
