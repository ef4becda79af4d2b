// Where the other parts of warpwise, and NVIDIA's compiler, are on this machine.
#pragma once

#include <filesystem>
#include <string>

namespace warpwise::cli {

// A file in lib/warpwise, beside the folder of the running executable. Throws Error if it is missing.
std::filesystem::path private_library(const std::string& name);

struct Toolkit {
  std::filesystem::path nvcc;
  std::filesystem::path runtime;  // NVIDIA's libcudart.so.N; empty if it is where the linker looks anyway.
};

// The nvcc that WARPWISE_NVCC names, else the one on PATH, else the one that came with warpwise, else the one in
// /usr/local/cuda. Throws Error.
Toolkit find_toolkit();

}  // namespace warpwise::cli
