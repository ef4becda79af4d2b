// A launch that the program is about to make, seen from inside its process.
#pragma once

#include <memory>
#include <vector>

#include "gpu/replay/regions.hpp"
#include "gpu/search/bench.hpp"

namespace warpwise::gpu {

// Memory for copies, which passes can reach and which is aligned for any element.
using Buffer = std::shared_ptr<char>;

class PausedLaunch {
 public:
  virtual ~PausedLaunch() = default;

  virtual Shape shape() const = 0;
  virtual ShapeLimits limits() const = 0;
  virtual std::vector<Region> regions() const = 0;

  virtual Buffer allocate(uint64_t bytes) = 0;
  // Returns one tally for each span.
  virtual std::vector<Tally> run_pass(Pass pass, const std::vector<Span>& spans, double tolerance) = 0;

  // Runs the kernel to its end. The verdict is kSame, kRefused or kFaults, after which the process is of no more use.
  virtual Trial run(const Shape& shape) = 0;
  virtual void flush_cache() = 0;
  virtual double clock_ratio() = 0;
};

}  // namespace warpwise::gpu
