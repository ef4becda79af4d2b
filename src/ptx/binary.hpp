// What an executable or shared library says about its use of CUDA.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptx/error.hpp"

namespace warpwise::ptx {

enum class Runtime : uint8_t { kNone, kStatic, kShared };

// Describes the file alone: its kernels may also be in the libraries that it needs.
struct Binary {
  Runtime runtime = Runtime::kNone;
  bool has_device_code = false;
  bool names_runtime = false;        // Its table of symbols says where the static runtime's functions are.
  std::vector<std::string> needed;   // "libcudart.so.13", "libcublas.so.13"
  std::vector<std::string> imports;  // Undefined dynamic symbols: "cudaMalloc", "cuInit".

  bool uses_cuda() const { return runtime != Runtime::kNone || has_device_code; }
};

// What to say after the name of a file whose static runtime has no symbols.
inline constexpr const char* kStrippedRuntime =
    "has the static CUDA runtime built in and is stripped, so warpwise cannot find the runtime's functions";
inline constexpr const char* kStrippedAdvice =
    "use the file from before `strip`, or link it without -s or with -cudart shared";

// Whether the file starts as an ELF file does. A script does not.
bool is_elf(const std::string& path);

// Throws Error if the file cannot be read, is no ELF file or is truncated. The message does not repeat the path.
Binary inspect_binary(const std::string& path);

}  // namespace warpwise::ptx
