// From a launch call to a run of the engine.
#pragma once

#include "runtime/call.hpp"

namespace warpwise::runtime {

struct LaunchCall {
  const void* kernel = nullptr;
  dim3 grid, block;
  void** arguments = nullptr;
  size_t dynamic_shared_bytes = 0;
  bool cooperative = false;
};

// Attributes that let a launch start early, or that tune caches and priorities, change no result and are passed over.
void apply_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value, bool& cooperative);

// Copies the arguments. Throws if the device could not launch it.
KernelLaunch prepare_launch(Call& call, const LaunchCall& request);
std::unique_ptr<Job> launch_job(Context& context, KernelLaunch launch, const report::HostSite& site);

uint32_t registers_of(const device::Profile& profile, const Function& function);
uint64_t dynamic_shared_limit(const device::Profile& profile, const Function& function);
uint32_t blocks_per_multiprocessor(const device::Profile& profile, const Function& function, uint32_t threads,
                                   uint64_t dynamic_shared_bytes);

}  // namespace warpwise::runtime
