// The GPUs of this machine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/shape.hpp"

namespace warpwise::gpu {

struct Properties {
  std::string name;
  uint32_t major = 0, minor = 0;  // Compute capability.
  uint32_t multiprocessors = 0;
  uint32_t max_threads_per_block = 0;
  device::Dim3 max_block, max_grid;
  uint32_t max_threads_per_multiprocessor = 0;
  uint32_t max_blocks_per_multiprocessor = 0;
  uint32_t registers_per_multiprocessor = 0;
  uint32_t shared_bytes_per_multiprocessor = 0;
  uint32_t l2_bytes = 0;
  uint64_t memory_bytes = 0;
  bool watchdog = false;  // Whether long kernels are ended to keep a display alive.
};

// In the driver's order. Empty where there is no driver or no GPU.
std::vector<Properties> present_gpus();

// Only for an ordinal below the number of GPUs present.
Properties properties_of(int ordinal);

}  // namespace warpwise::gpu
