// From a launch call to a command, and how many blocks of a kernel a device holds.
#pragma once

#include "core/call.hpp"

namespace warpwise::core {

struct LaunchCall {
  const void* kernel = nullptr;  // As Libraries::function takes it.
  device::Dim3 grid, block;
  uint64_t dynamic_shared_bytes = 0;
  // One of the two: a pointer to each argument, or all of them as the kernel lays them out.
  void** arguments = nullptr;
  std::optional<std::span<const uint8_t>> packed_arguments;
  bool cooperative = false;
  std::optional<device::Dim3> cluster;
  bool dependent = false;
};

// Copies the arguments. Throws if the device could not launch it.
KernelLaunch prepare_launch(Call& call, Device& device, const LaunchCall& request);
// Throws if the device could not launch its clusters.
void check_clusters(Process& process, const KernelLaunch& launch);
// What its arguments point to may stay unwritten, for a reason that is known.
void excuse_arguments(Process& process, const KernelLaunch& launch);
// Prepares and submits it.
void launch(Call& call, const LaunchCall& request, Handle stream);
std::unique_ptr<Job> launch_job(KernelLaunch launch, const report::HostSite& site);
// For Reporter::review: applies --kernel and --sample, and lets a launch that is being recorded keep its findings.
bool review_finding(Process& process, report::Finding& finding);

// The allocations that its arguments point into.
std::vector<const engine::Allocation*> pointees_of(const KernelLaunch& launch);

uint32_t registers_of(const Function& function);
uint32_t max_threads_of(const Function& function);
uint64_t dynamic_shared_limit(const Function& function);
uint32_t blocks_per_multiprocessor(const Function& function, uint32_t threads, uint64_t dynamic_shared_bytes);
// What the occupancy calls answer. They also count named barriers, and take the wish for a carve-out as granted.
uint32_t promised_blocks(const Function& function, uint32_t threads, uint64_t dynamic_shared_bytes);

}  // namespace warpwise::core
