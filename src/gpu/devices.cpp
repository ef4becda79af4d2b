#include "gpu/devices.hpp"

#include <array>

#include "gpu/driver.hpp"
#include "gpu/signals_blocked.hpp"

namespace warpwise::gpu {

Properties properties_of(int ordinal) {
  CUdevice gpu = 0;
  check(driver().cuDeviceGet(&gpu, ordinal));
  const auto attribute = [gpu](CUdevice_attribute which) {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, gpu));
    return static_cast<uint32_t>(value);
  };
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size(), gpu));
  size_t memory_bytes = 0;
  check(driver().cuDeviceTotalMem(&memory_bytes, gpu));
  return {
      .name = name.data(),
      .major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .max_threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .max_threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .max_blocks_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .shared_bytes_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .memory_bytes = memory_bytes,
      .watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
  };
}

std::vector<Properties> present_gpus() {
  const SignalsBlocked for_the_drivers_threads;
  if (!has_driver() || driver().cuInit(0) != CUDA_SUCCESS) return {};
  int count = 0;
  check(driver().cuDeviceGetCount(&count));
  std::vector<Properties> gpus;
  gpus.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus.push_back(properties_of(ordinal));
  return gpus;
}

}  // namespace warpwise::gpu
