// What ptxas recorded about a kernel in the machine code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpwise::perf {

// The registers per thread of the kernel with this mangled name. `cubin` is an ELF image from a fat binary, already
// decompressed. Empty if the image lacks the kernel or is damaged.
std::optional<uint32_t> compiled_registers(std::span<const uint8_t> cubin, std::string_view symbol);

struct CompiledKernel {
  uint32_t target = 0;  // 90 for sm_90.
  uint32_t registers = 0, local_bytes = 0;
  std::vector<uint8_t> text;
  std::vector<uint32_t> ptx_lines;  // Of each instruction. Empty unless it was compiled with -lineinfo or -G.
};
std::optional<CompiledKernel> read_compiled_kernel(std::string_view cubin, const std::string& symbol);

// The PTX that a cubin with line information was made from, with its lines in their places. Empty for any other.
std::string read_embedded_ptx(std::string_view cubin);

}  // namespace warpwise::perf
