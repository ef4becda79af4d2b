// A launch on a real GPU, held in CUPTI's callback before the driver has seen it.
#pragma once

#include <functional>

#include "gpu/inject/launch_call.hpp"
#include "gpu/inject/workbench.hpp"
#include "gpu/replay/paused_launch.hpp"

namespace warpwise::gpu {

// Loads the kernel, and with it the variables of its module, if the driver has put that off.
CUfunction load_function(const LaunchCall& call);

std::vector<Argument> arguments_of(const LaunchCall& call);

class PausedCall final : public PausedLaunch {
 public:
  using Stopwatch = std::function<double()>;  // The nanoseconds of the kernel that has just ended.

  // The function in `call` must be loaded.
  PausedCall(LaunchCall call, std::vector<Region> regions, Stopwatch stopwatch);

  Shape shape() const override { return call_.shape; }
  ShapeLimits limits() const override;
  std::vector<Region> regions() const override { return regions_; }

  Buffer allocate(uint64_t bytes) override { return workbench_.allocate(bytes); }
  std::vector<Tally> run_pass(Pass pass, const std::vector<Span>& spans, double tolerance) override {
    return workbench_.run_pass(pass, spans, tolerance);
  }

  Trial run(const Shape& shape) override;
  void flush_cache() override { workbench_.flush_cache(); }
  double clock_ratio() override;

 private:
  LaunchCall call_;
  std::vector<Region> regions_;
  Stopwatch stopwatch_;
  Workbench workbench_;
};

}  // namespace warpwise::gpu
