// Launches, kernels and occupancy
#include "device/occupancy.hpp"
#include "report/host_site.hpp"
#include "runtime/api/registration.hpp"
#include "runtime/launch.hpp"

using namespace warpwise;
using namespace warpwise::runtime;

namespace {

// What stands between <<< and >>>. Evaluating a kernel's arguments may launch other kernels, so these nest.
struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  report::HostSite site;
};

// Never destroyed before the thread's last launch, which may be in a static destructor.
struct Configurations {
  std::array<Configuration, 16> pushed;
  size_t depth = 0;
  report::HostSite popped_site;
};

Configurations& configurations() {
  thread_local union Lasting {
    Lasting() : value() {}
    ~Lasting() {}
    Configurations value;
  } lasting;
  return lasting.value;
}

void launch(Call& call, const LaunchCall& request, cudaStream_t handle) {
  if (report::HostSite site = std::exchange(configurations().popped_site, {})) call.set_site(std::move(site));
  const auto stream = call.stream(handle);
  try {
    submit(call, *stream, prepare_launch(call, request));
  } catch (const ApiError&) {
    if (stream->capturing.capture) stream->capturing.capture->invalidated = true;
    throw;
  }
}

void set_attribute(Call& call, const void* kernel, cudaFuncAttribute attribute, int value) {
  Function& function = call.context.modules.function(kernel);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const device::Architecture& architecture = call.context.profile.architecture;
    const uint64_t limit = std::max(architecture.shared_bytes_per_block, architecture.shared_bytes_per_block_opt_in);
    // No finding: a program may try sizes until one fits, and a launch that needs more is reported.
    if (value < 0 || function.kernel->static_shared_bytes + uint64_t(value) > limit) fail(cudaErrorInvalidValue);
    function.max_dynamic_shared_bytes = value;
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    require(value >= -1 && value <= 100, "is given a carve-out that is no percentage");
    function.preferred_carveout = value;
  } else if (attribute >= cudaFuncAttributeRequiredClusterWidth && attribute <= cudaFuncAttributeRequiredClusterDepth) {
    if (value > 1) unsupported("a cluster of blocks");
  } else {
    require(attribute > cudaFuncAttributeMaxDynamicSharedMemorySize && attribute < cudaFuncAttributeMax,
            "is given an unknown attribute");
  }
}

void occupancy(Call& call, int* blocks, const void* kernel, int threads, size_t shared_bytes) {
  const Function& function = call.context.modules.function(kernel);
  require(threads > 0, "is given a block without threads");
  given(blocks) = static_cast<int>(blocks_per_multiprocessor(call.context.profile, function, threads, shared_bytes));
}

}  // namespace

WARPWISE_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  Configurations& stack = configurations();
  stack.pushed[stack.depth++ % stack.pushed.size()] = {grid, block, shared_bytes, stream, report::capture_host_site()};
  return 0;
}

WARPWISE_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                       cudaStream_t* stream) {
  Configurations& stack = configurations();
  if (stack.depth == 0) {
    return answer([](Call&) { misuse(cudaErrorMissingConfiguration, "is called without <<< >>>"); }, "a kernel");
  }
  Configuration& top = stack.pushed[--stack.depth % stack.pushed.size()];
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  stack.popped_site = std::move(top.site);
  return cudaSuccess;
}

// The handle of a kernel is the address of its host function.
WARPWISE_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  *handle = static_cast<cudaKernel_t>(const_cast<void*>(kernel));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return serve([&](Call& call) { launch(call, {kernel, grid, block, arguments, shared_bytes}, stream); }, "the launch");
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return serve([&](Call& call) { launch(call, {kernel, grid, block, arguments, shared_bytes}, stream); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return serve([&](Call& call) { launch(call, {kernel, grid, block, arguments, shared_bytes, true}, stream); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return serve([&](Call& call) {
    LaunchCall request{kernel, given(config).gridDim, config->blockDim, arguments, config->dynamicSmemBytes};
    std::vector<cudaEvent_t> events;
    for (const auto& [id, padding, value] : std::span(config->attrs, config->numAttrs)) {
      apply_attribute(id, value, request.cooperative);
      if (id == cudaLaunchAttributeProgrammaticEvent) events.push_back(value.programmaticEvent.event);
      if (id == cudaLaunchAttributeLaunchCompletionEvent) events.push_back(value.launchCompletionEvent.event);
    }
    launch(call, request, config->stream);
    for (cudaEvent_t event : events) record_event(call, event, config->stream);
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return serve([&](Call& call) { return __cudaGetKernel(&given(handle), call.context.modules.function(kernel).host); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return serve([&](Call& call) {
    const device::Profile& profile = call.context.profile;
    const Function& function = call.context.modules.function(kernel);
    const uint32_t registers = registers_of(profile, function);
    const uint32_t threads = device::max_threads_for_registers(profile.architecture, registers);
    cudaFuncAttributes& out = given(attributes) = {};
    out.sharedSizeBytes = function.kernel->static_shared_bytes;
    out.localSizeBytes = function.kernel->local_bytes;
    for (const ptx::Variable& variable : function.kernel->module->variables) {
      if (variable.space == ptx::Space::kConst) out.constSizeBytes += variable.size;
    }
    out.maxThreadsPerBlock = static_cast<int>(std::min(threads, function.launch_bound.value_or(threads)));
    out.numRegs = static_cast<int>(registers);
    out.ptxVersion = out.binaryVersion = static_cast<int>(function.kernel->module->target);
    out.maxDynamicSharedSizeBytes = static_cast<int>(dynamic_shared_limit(profile, function));
    out.preferredShmemCarveout = function.preferred_carveout;
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return serve([&](Call& call) { set_attribute(call, kernel, attribute, value); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return serve([&](Call& call) {
    require_device(device);
    set_attribute(call, kernel, attribute, value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache /*hint*/) {
  return serve([&](Call& call) { call.context.modules.function(kernel); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*hint*/) {
  return serve([&](Call& call) { call.context.modules.function(kernel); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return serve([&](Call& call) { given(name) = call.context.modules.function(kernel).symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  return serve([&](Call& call) {
    const auto& parameters = call.context.modules.function(kernel).kernel->parameters;
    if (index >= parameters.size()) fail(cudaErrorInvalidValue);  // The only way to count them.
    offer(offset, parameters[index].offset);
    offer(size, parameters[index].size);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t shared_bytes) {
  return serve([&](Call& call) { occupancy(call, blocks, kernel, threads, shared_bytes); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return serve([&](Call& call) { occupancy(call, blocks, kernel, threads, shared_bytes); });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks, int threads) {
  return serve([&](Call& call) {
    const device::Profile& profile = call.context.profile;
    const Function& function = call.context.modules.function(kernel);
    require(blocks > 0 && threads > 0, "is given no blocks or no threads");
    if (blocks_per_multiprocessor(profile, function, threads, 0) < uint32_t(blocks)) fail(cudaErrorInvalidValue);
    // Like the real runtime, this leaves the driver's reserved bytes out of account.
    const uint64_t unit = profile.architecture.shared_unit;
    const uint64_t share = profile.architecture.shared_bytes_per_multiprocessor / blocks / unit * unit;
    given(bytes) = std::min(share - function.kernel->static_shared_bytes, dynamic_shared_limit(profile, function));
  });
}
