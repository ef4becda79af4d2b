#include "core/launch.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/clusters.hpp"
#include "device/limits.hpp"
#include "device/occupancy.hpp"

namespace warpwise::core {
namespace {

const device::Architecture& architecture_of(const Function& function) {
  return function.module.device.profile.architecture;
}

Status error_for(device::Limit limit, const Module& module) {
  switch (limit) {
    case device::Limit::kRegisters:
      return Status::kLaunchOutOfResources;
    case device::Limit::kCooperativeGrid:
      return Status::kCooperativeLaunchTooLarge;
    case device::Limit::kLaunchBound:
    case device::Limit::kSharedMemory:
      return Status::kInvalidValue;
    default:
      return module.library->cuda12 ? Status::kInvalidConfiguration : Status::kInvalidValue;
  }
}

[[noreturn]] void reject(Process& process, const KernelLaunch& launch, Status status, report::Finding finding) {
  excuse_arguments(process, launch);
  finding.kernel = launch.function->kernel->name;
  finding.notes.push_back({"the kernel does not run, and only cudaGetLastError would tell"});
  throw ApiError{status, std::move(finding)};
}

void check_limits(Process& process, const KernelLaunch& launch) {
  const Function& function = *launch.function;
  // An estimate of the registers is no ground for refusing a launch.
  const bool knows_registers = function.compiled_registers && process.profile.architecture.targeted_by_nvcc();
  const auto broken = device::check_launch(
      process.profile,
      {launch.grid, launch.block, knows_registers ? registers_of(function) : 0, function.kernel->static_shared_bytes,
       launch.dynamic_shared_bytes, function.max_dynamic_shared_bytes, function.launch_bound, launch.cooperative});
  if (!broken) return;
  reject(process, launch, error_for(broken->limit, function.module),
         {.kind = report::Kind::kInvalidLaunch, .message = broken->message, .help = broken->help});
}

std::vector<uint8_t> pack_arguments(const engine::Kernel& kernel, const LaunchCall& request) {
  std::vector<uint8_t> packed(kernel.parameter_bytes);
  if (const auto& given = request.packed_arguments) {
    const uint64_t needed =
        kernel.parameters.empty() ? 0 : kernel.parameters.back().offset + kernel.parameters.back().size;
    if (given->size() < needed) {
      misuse(Status::kInvalidValue,
             fmt::format("is given {} bytes of arguments, but the kernel's parameters take {}", given->size(), needed),
             "pack every argument, each at an offset that is a multiple of its alignment");
    }
    std::copy_n(given->begin(), needed, packed.begin());
    return packed;
  }
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    require(request.arguments != nullptr && request.arguments[i] != nullptr,
            "is given fewer arguments than the kernel has parameters");
    std::memcpy(packed.data() + kernel.parameters[i].offset, request.arguments[i], kernel.parameters[i].size);
  }
  return packed;
}

// The least size of at least `bytes` that a multiprocessor's shared memory can be set to.
uint64_t carveout_for(const device::Architecture& architecture, uint64_t bytes) {
  if (architecture.capability() == 75) bytes = std::max<uint64_t>(bytes, 32 << 10);
  for (const uint64_t kibibytes : {8, 16, 32, 64, 100, 132, 164, 196}) {
    if (bytes <= kibibytes << 10)
      return std::min<uint64_t>(kibibytes << 10, architecture.shared_bytes_per_multiprocessor);
  }
  return architecture.shared_bytes_per_multiprocessor;
}

uint64_t carveout_percent(const Function& function) {
  constexpr int kPreferL1 = 2, kPreferEqual = 3;  // As cudaFuncCache has them.
  if (function.preferred_carveout >= 0) return function.preferred_carveout;
  const int preference =
      function.cache_preference != 0 ? function.cache_preference : function.module.device.settings.cache_preference;
  return preference == kPreferL1 ? 0 : preference == kPreferEqual ? 50 : 100;
}

}  // namespace

void check_clusters(Process& process, const KernelLaunch& launch) {
  if (auto finding = check_cluster(*launch.function, launch.grid, launch.cluster))
    reject(process, launch, Status::kInvalidClusterSize, std::move(*finding));
}

void excuse_arguments(Process& process, const KernelLaunch& launch) {
  for (const engine::Allocation* allocation : pointees_of(launch)) process.suite.excuse(*allocation);
}

KernelLaunch prepare_launch(Call& call, Device& device, const LaunchCall& request) {
  Function& function = call.process.libraries.function(request.kernel, device);
  KernelLaunch launch{&function,
                      request.grid,
                      request.block,
                      request.dynamic_shared_bytes,
                      pack_arguments(*function.kernel, request),
                      request.cooperative,
                      request.kernel,
                      request.cluster,
                      request.dependent};
  check_limits(call.process, launch);
  check_clusters(call.process, launch);
  return launch;
}

// The runtime launches on the current device, and the driver on the stream's.
void launch(Call& call, const LaunchCall& request, Handle handle) {
  const auto stream = call.stream(handle);
  try {
    KernelLaunch command = prepare_launch(call, call.api == Api::kRuntime ? call.device() : stream->device, request);
    // The node of a graph may yet be given a shape, so this is not part of preparing.
    if (needs_cluster(*command.function) && !cluster_of(*command.function, command.cluster)) {
      reject(call.process, command, Status::kInvalidClusterSize,
             {.kind = report::Kind::kInvalidLaunch,
              .message = "gives no shape to the clusters that the kernel requires",
              .help = "state it in __cluster_dims__, or launch with cudaLaunchAttributeClusterDimension"});
    }
    require_same_device(*stream, command.function->module.device, "a kernel");
    submit(call, *stream, std::move(command));
  } catch (const ApiError&) {
    if (stream->capturing.capture) stream->capturing.capture->invalidated = true;
    throw;
  }
}

std::vector<const engine::Allocation*> pointees_of(const KernelLaunch& launch) {
  const Buffers& buffers = launch.function->module.device.process.buffers;
  std::vector<const engine::Allocation*> pointees;
  for (size_t offset = 0; offset + sizeof(uint64_t) <= launch.parameters.size(); offset += sizeof(uint64_t)) {
    uint64_t address = 0;
    std::memcpy(&address, &launch.parameters[offset], sizeof address);
    if (const engine::Allocation* allocation = buffers.allocation_near(address)) pointees.push_back(allocation);
  }
  return pointees;
}

uint32_t registers_of(const Function& function) {
  return perf::registers_on(function.module.device.profile, *function.kernel, function.compiled_registers);
}

uint32_t max_threads_of(const Function& function) {
  const uint32_t threads = device::max_threads_for_registers(architecture_of(function), registers_of(function));
  return std::min(threads, function.launch_bound.value_or(threads));
}

uint64_t dynamic_shared_limit(const Function& function) {
  const uint32_t limit = architecture_of(function).shared_bytes_per_block;
  return function.max_dynamic_shared_bytes.value_or(limit - std::min(limit, function.kernel->static_shared_bytes));
}

uint32_t blocks_per_multiprocessor(const Function& function, uint32_t threads, uint64_t dynamic_shared_bytes) {
  if (threads > architecture_of(function).max_threads_per_block) return 0;
  if (dynamic_shared_bytes > dynamic_shared_limit(function)) return 0;
  const uint64_t shared_bytes = function.kernel->static_shared_bytes + dynamic_shared_bytes;
  return device::occupancy(architecture_of(function), {threads, registers_of(function), shared_bytes}).blocks;
}

uint32_t promised_blocks(const Function& function, uint32_t threads, uint64_t dynamic_shared_bytes) {
  const device::Architecture& architecture = architecture_of(function);
  uint64_t blocks = blocks_per_multiprocessor(function, threads, dynamic_shared_bytes);
  const uint64_t taken =
      device::round_up(function.kernel->static_shared_bytes + dynamic_shared_bytes + architecture.reserved_shared_bytes,
                       architecture.shared_unit);
  if (blocks != 0 && architecture.major >= 7 && taken != 0) {
    const uint64_t wanted = architecture.shared_bytes_per_multiprocessor * carveout_percent(function) / 100;
    blocks = std::min(blocks, carveout_for(architecture, std::max(wanted, taken)) / taken);
  }
  if (architecture.major >= 9 && function.barriers != 0) {
    const uint64_t barriers = architecture.max_blocks_per_multiprocessor * (architecture.major <= 10 ? 2 : 1);
    blocks = std::min(blocks, barriers / function.barriers);
  }
  return blocks;
}

}  // namespace warpwise::core
