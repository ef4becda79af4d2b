// What the search needs from a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>

#include "report/tuning.hpp"

namespace warpwise::gpu {

using report::GridRule;
using report::Shape;
using report::Verdict;

// The shapes that one kernel can be launched with on one GPU.
struct ShapeLimits {
  uint32_t threads_per_block = 0;
  device::Dim3 block, grid;
  uint32_t shared_bytes = 0;
  std::array<uint32_t, 32> resident_blocks{};  // How many the whole GPU holds at once, for blocks of 1 to 32 warps.
};

struct Trial {
  Verdict verdict = Verdict::kSame;
  double ns = 0;
  uint64_t extra_elements = 0;  // For kWritesMore.
};

// A launch cannot be tuned. The text says why, as a clause about the launch.
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One launch, which can be run again and again from the same memory. A shape that faults or hangs is only a verdict:
// the bench stays usable. Any method may throw Obstacle.
class Bench {
 public:
  virtual ~Bench() = default;

  virtual Shape original() const = 0;
  virtual ShapeLimits limits() const = 0;

  virtual Trial verify(const Shape& shape) = 0;
  virtual Trial time(const Shape& shape) = 0;  // Does not look at the result.
  virtual double clock_ratio() = 0;            // The present clock as a share of the peak.
};

}  // namespace warpwise::gpu
