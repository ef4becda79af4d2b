// Whether a device can launch a shape, and if not, which limit it breaks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "device/profile.hpp"
#include "device/shape.hpp"

namespace warpwise::device {

struct LaunchRequest {
  Dim3 grid, block;
  uint32_t registers = 0;  // Per thread.
  uint64_t static_shared_bytes = 0, dynamic_shared_bytes = 0;
  std::optional<uint64_t> max_dynamic_shared_bytes;  // From cudaFuncSetAttribute.
  std::optional<uint32_t> launch_bound;              // From __launch_bounds__.
  bool cooperative = false;
};

enum class Limit : uint8_t {
  kEmpty,  // An extent is 0.
  kThreadsPerBlock,
  kBlockExtent,
  kGridExtent,
  kLaunchBound,
  kSharedMemory,
  kRegisters,
  kCooperativeGrid,
};

struct BrokenLimit {
  Limit limit;
  std::string message;  // "a block of 512 x 512 has 262144 threads, but h100 allows 1024"
  std::string help;
};

// The first limit broken, in the order of Limit.
std::optional<BrokenLimit> check_launch(const Profile& profile, const LaunchRequest& launch);

// "256", "16 x 16" or "8 x 8 x 4".
std::string to_string(const Dim3& shape);

}  // namespace warpwise::device
