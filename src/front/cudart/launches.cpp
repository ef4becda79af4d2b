// Launches, kernels and occupancy
#include "core/clusters.hpp"
#include "device/occupancy.hpp"
#include "front/common/interpreter.hpp"
#include "front/cudart/commands.hpp"
#include "front/cudart/registration.hpp"

using namespace warpwise;
using namespace warpwise::cudart;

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

void launch_from_site(Call& call, const LaunchCall& request, cudaStream_t stream) {
  if (report::HostSite site = std::exchange(configurations().popped_site, {}); site && front::interpreter() == nullptr)
    call.set_site(std::move(site));
  launch(call, request, stream);
}

void set_attribute(Function& function, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const device::Architecture& architecture = function.module.device.profile.architecture;
    const uint64_t limit = std::max(architecture.shared_bytes_per_block, architecture.shared_bytes_per_block_opt_in);
    // No finding: a program may try sizes until one fits, and a launch that needs more is reported.
    if (value < 0 || function.kernel->static_shared_bytes + uint64_t(value) > limit) fail(Status::kInvalidValue);
    function.max_dynamic_shared_bytes = value;
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    require(value >= -1 && value <= 100, "is given a carve-out that is no percentage");
    function.preferred_carveout = value;
  } else if (attribute >= cudaFuncAttributeRequiredClusterWidth && attribute <= cudaFuncAttributeRequiredClusterDepth) {
    require(value >= 0, "is given a negative side of a cluster");
    require(!function.kernel->entry->directives.contains("reqnctapercluster"),
            "cannot change the shape in __cluster_dims__");
    function.cluster_sides[attribute - cudaFuncAttributeRequiredClusterWidth] = value;
  } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
    function.allows_large_clusters = value != 0;
  } else if (attribute == cudaFuncAttributeClusterSchedulingPolicyPreference) {
    function.cluster_policy = value;
  } else {
    require(attribute > cudaFuncAttributeMaxDynamicSharedMemorySize && attribute < cudaFuncAttributeMax,
            "is given an unknown attribute");
  }
}

void occupancy(Call& call, int* blocks, const void* kernel, int threads, size_t shared_bytes) {
  const Function& function = function_of(call, kernel);
  require(threads > 0, "is given a block without threads");
  given(blocks) = static_cast<int>(promised_blocks(function, threads, shared_bytes));
}

}  // namespace

namespace warpwise::cudart {

Function& function_of(Call& call, const void* kernel) {
  return call.process.libraries.function(kernel, call.device_or_first());
}

LaunchCall launch_call(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes, void** extra) {
  constexpr uint64_t kBufferPointer = 1, kBufferSize = 2;  // CU_LAUNCH_PARAM_BUFFER_POINTER and _SIZE
  LaunchCall request{kernel, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, arguments};
  const uint8_t* buffer = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    const uint64_t option = address_of(extra[0]);
    require(option == kBufferPointer || option == kBufferSize, "is given an unknown option in `extra`");
    if (option == kBufferPointer) buffer = static_cast<const uint8_t*>(extra[1]);
    if (option == kBufferSize) size = given(static_cast<const size_t*>(extra[1]));
  }
  require(buffer == nullptr || arguments == nullptr, "is given its arguments both one by one and packed in `extra`");
  if (buffer != nullptr) request.packed_arguments = {buffer, size};
  return request;
}

void apply_attribute(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value, LaunchCall& request) {
  if (id == cudaLaunchAttributeCooperative) request.cooperative = value.cooperative != 0;
  if (id == cudaLaunchAttributeClusterDimension)
    request.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
}

void launch_with_attributes(Call& call, LaunchCall request, const cudaLaunchConfig_t& config) {
  std::vector<cudaEvent_t> events;
  for (const auto& [id, padding, value] : std::span(config.attrs, config.numAttrs)) {
    apply_attribute(id, value, request);
    if (id == cudaLaunchAttributeProgrammaticEvent) events.push_back(value.programmaticEvent.event);
    if (id == cudaLaunchAttributeProgrammaticStreamSerialization)
      request.dependent = value.programmaticStreamSerializationAllowed != 0;
    // It says only that the blocks have started.
    if (id == cudaLaunchAttributeLaunchCompletionEvent)
      record_event(call, value.launchCompletionEvent.event, config.stream);
  }
  launch(call, request, config.stream);
  for (cudaEvent_t event : events) record_event(call, event, config.stream);
}

cudaFuncAttributes attributes_of(const Function& function) {
  cudaFuncAttributes out{};
  out.sharedSizeBytes = function.kernel->static_shared_bytes;
  out.localSizeBytes = function.kernel->local_bytes;
  for (const ptx::Variable& variable : function.kernel->module->variables) {
    if (variable.space == ptx::Space::kConst) out.constSizeBytes += variable.size;
  }
  out.maxThreadsPerBlock = static_cast<int>(max_threads_of(function));
  out.numRegs = static_cast<int>(registers_of(function));
  out.ptxVersion = out.binaryVersion = static_cast<int>(function.kernel->module->target);
  out.maxDynamicSharedSizeBytes = static_cast<int>(dynamic_shared_limit(function));
  out.preferredShmemCarveout = function.preferred_carveout;
  const device::Dim3 cluster = required_cluster(function).value_or(device::Dim3{0, 0, 0});
  out.clusterDimMustBeSet = needs_cluster(function) ? 1 : 0;
  out.requiredClusterWidth = static_cast<int>(cluster.x);
  out.requiredClusterHeight = static_cast<int>(cluster.y);
  out.requiredClusterDepth = static_cast<int>(cluster.z);
  out.nonPortableClusterSizeAllowed = function.allows_large_clusters ? 1 : 0;
  out.clusterSchedulingPolicyPreference = function.cluster_policy;
  return out;
}

}  // namespace warpwise::cudart

WARPWISE_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  Configurations& stack = configurations();
  stack.pushed[stack.depth++ % stack.pushed.size()] = {grid, block, shared_bytes, stream, current_site()};
  return 0;
}

WARPWISE_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                       cudaStream_t* stream) {
  Configurations& stack = configurations();
  if (stack.depth == 0) {
    return serve_despite_errors([](Call&) { misuse(Status::kMissingConfiguration, "is called without <<< >>>"); },
                                "a kernel");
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
  return serve(
      [&](Call& call) { launch_from_site(call, launch_call(kernel, grid, block, arguments, shared_bytes), stream); },
      "the launch");
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return serve(
      [&](Call& call) { launch_from_site(call, launch_call(kernel, grid, block, arguments, shared_bytes), stream); });
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return serve([&](Call& call) {
    LaunchCall request = launch_call(kernel, grid, block, arguments, shared_bytes);
    request.cooperative = true;
    launch(call, request, stream);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return serve([&](Call& call) {
    const cudaLaunchConfig_t& wanted = given(config);
    launch_with_attributes(
        call, launch_call(kernel, wanted.gridDim, wanted.blockDim, arguments, wanted.dynamicSmemBytes), wanted);
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return serve([&](Call& call) {
    function_of(call, kernel);
    __cudaGetKernel(&given(handle), kernel);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return serve([&](Call& call) { given(attributes) = attributes_of(function_of(call, kernel)); });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return serve([&](Call& call) { set_attribute(function_of(call, kernel), attribute, value); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return serve([&](Call& call) {
    set_attribute(call.process.libraries.function(kernel, call.device(device)), attribute, value);
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache cache) {
  return serve([&](Call& call) { function_of(call, kernel).cache_preference = cache; });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*hint*/) {
  return serve([&](Call& call) { function_of(call, kernel); });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return serve([&](Call& call) { given(name) = function_of(call, kernel).symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* size) {
  return serve([&](Call& call) {
    const auto& parameters = function_of(call, kernel).kernel->parameters;
    if (index >= parameters.size()) fail(Status::kInvalidValue);  // The only way to count them.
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
    const device::Profile& profile = call.process.profile;
    const Function& function = function_of(call, kernel);
    require(blocks > 0 && threads > 0, "is given no blocks or no threads");
    if (blocks_per_multiprocessor(function, threads, 0) < uint32_t(blocks)) fail(Status::kInvalidValue);
    // Like the real runtime, this leaves the driver's reserved bytes out of account.
    const uint64_t unit = profile.architecture.shared_unit;
    const uint64_t share = profile.architecture.shared_bytes_per_multiprocessor / blocks / unit * unit;
    given(bytes) = std::min(share - function.kernel->static_shared_bytes, dynamic_shared_limit(function));
  });
}
