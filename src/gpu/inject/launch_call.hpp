// The driver's several ways to launch a kernel, as one.
#pragma once

#include <cupti.h>

#include <optional>
#include <unordered_map>
#include <vector>

#include "report/tuning.hpp"

namespace warpwise::gpu {

inline constexpr CUpti_CallbackId kLaunchCalls[] = {
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
};

// Valid while the call lasts.
struct LaunchCall {
  const char* symbol = "";
  CUfunction function = nullptr;  // The runtime passes a CUkernel here.
  report::Shape shape;
  CUstream stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  std::vector<CUlaunchAttribute> attributes;  // Only those that bear on the result or the speed.
};

// Nothing for any other call, and for a launch that is only being captured into a graph.
std::optional<LaunchCall> launch_call_of(CUpti_CallbackId id, const CUpti_CallbackData& call);

// Gives a launch its stream's access-policy window unless it has its own, so that it runs alike in another stream.
void adopt_stream_policy(LaunchCall& launch);

// Gives each launch a key that it will have again in the next run, made from its kernel, its shape and the number of
// such launches before it.
class LaunchKeys {
 public:
  uint64_t next(const LaunchCall& launch);

 private:
  std::unordered_map<uint64_t, uint64_t> counts_;
};

}  // namespace warpwise::gpu
