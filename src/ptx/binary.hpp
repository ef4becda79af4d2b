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
  bool has_ptx = false;
  bool has_rpath = false;            // DT_RPATH, which unlike DT_RUNPATH outranks LD_LIBRARY_PATH.
  std::vector<std::string> needed;   // "libcudart.so.13", "libcublas.so.13"
  std::vector<std::string> imports;  // Undefined dynamic symbols: "cudaMalloc", "cuInit".

  bool uses_cuda() const { return runtime != Runtime::kNone || has_device_code; }
};

// Whether the file starts as an ELF file does. A script does not.
bool is_elf(const std::string& path);

// Throws Error if the file cannot be read, is no ELF file or is truncated. The message does not repeat the path.
Binary inspect_binary(const std::string& path);

}  // namespace warpwise::ptx
