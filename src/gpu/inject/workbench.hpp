// Our own stream, kernels and memory, in the program's current context.
#pragma once

#include <cuda.h>

#include <memory>
#include <vector>

#include "gpu/devices.hpp"
#include "gpu/replay/paused_launch.hpp"

namespace warpwise::gpu {

// Every method throws DriverError.
class Workbench {
 public:
  Workbench();

  CUdevice device() const { return device_; }
  const Properties& properties() const { return properties_; }
  CUstream stream() const { return stream_.get(); }

  // On the GPU if there is room, else on the host. Either way it lies far from the program's memory, where no shape
  // that overruns a buffer can reach it.
  Buffer allocate(uint64_t bytes) const;

  std::vector<Tally> run_pass(Pass pass, const std::vector<Span>& spans, double tolerance);
  void flush_cache();
  double clock_ratio(uint64_t duration_ns);

 private:
  CUdeviceptr scratch(uint64_t bytes);
  void launch(const char* kernel, size_t blocks, unsigned threads, std::vector<void*> arguments) const;
  void copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) const;

  CUdevice device_ = 0;
  Properties properties_;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<CUmod_st> module_;
  Buffer scratch_;
  uint64_t scratch_bytes_ = 0;
};

}  // namespace warpwise::gpu
