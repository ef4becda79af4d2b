// Launches, kernels and occupancy
#include "device/occupancy.hpp"
#include "front/driver/api.hpp"

using namespace warpwise;
using namespace warpwise::driver;

namespace {

int attribute_of(const Function& function, CUfunction_attribute attribute) {
  const cudaFuncAttributes all = cudart::attributes_of(function);
  const std::array<int64_t, CU_FUNC_ATTRIBUTE_MAX> in_order = {all.maxThreadsPerBlock,
                                                               int64_t(all.sharedSizeBytes),
                                                               int64_t(all.constSizeBytes),
                                                               int64_t(all.localSizeBytes),
                                                               all.numRegs,
                                                               all.ptxVersion,
                                                               all.binaryVersion,
                                                               all.cacheModeCA,
                                                               all.maxDynamicSharedSizeBytes,
                                                               all.preferredShmemCarveout,
                                                               all.clusterDimMustBeSet,
                                                               all.requiredClusterWidth,
                                                               all.requiredClusterHeight,
                                                               all.requiredClusterDepth,
                                                               all.nonPortableClusterSizeAllowed,
                                                               all.clusterSchedulingPolicyPreference};
  require(static_cast<size_t>(attribute) < in_order.size(), "is given an unknown attribute");
  return static_cast<int>(in_order[attribute]);
}

// The largest block among those that keep the most threads resident.
void best_block(Call& call, int* grid, int* block, CUfunction kernel, CUoccupancyB2DSize shared_for,
                size_t shared_bytes, int limit) {
  const Function& function = cudart::function_of(call, kernel);
  require(limit >= 0, "is given a negative limit");
  const uint32_t most = std::min<uint32_t>(max_threads_of(function), limit != 0 ? limit : INT32_MAX);
  uint32_t best_threads = 0, best_blocks = 0;
  for (uint32_t whole_warps = device::round_up(most, device::kWarpSize); whole_warps > 0;
       whole_warps -= device::kWarpSize) {
    const uint32_t threads = std::min(whole_warps, most);
    const size_t bytes = shared_for != nullptr ? shared_for(static_cast<int>(threads)) : shared_bytes;
    const uint32_t blocks = blocks_per_multiprocessor(function, threads, bytes);
    if (blocks * threads > best_blocks * best_threads) std::tie(best_threads, best_blocks) = std::pair(threads, blocks);
  }
  given(grid) = static_cast<int>(best_blocks * call.process.profile.multiprocessors);
  given(block) = static_cast<int>(best_threads);
}

}  // namespace

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  return serve([&](Call& call) {
    launch(call,
           cudart::launch_call(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments, shared_bytes,
                               extra),
           stream);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  return through_runtime([&] {
    return cudaLaunchCooperativeKernel(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                                       shared_bytes, stream);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments, void** extra) {
  return serve([&](Call& call) {
    const cudaLaunchConfig_t wanted = to_runtime(given(config));
    cudart::launch_with_attributes(
        call, cudart::launch_call(kernel, wanted.gridDim, wanted.blockDim, arguments, wanted.dynamicSmemBytes, extra),
        wanted);
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve([&](Call& call) { given(value) = attribute_of(cudart::function_of(call, function), attribute); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  return serve([&](Call& call) {
    given(value) = attribute_of(call.process.libraries.function(kernel, call.device(device)), attribute);
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return through_runtime([&] {
    return cudaKernelSetAttributeForDevice(kernel, static_cast<cudaFuncAttribute>(attribute), value, device);
  });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache cache, CUdevice /*device*/) {
  return through_runtime([&] { return cudaFuncSetCacheConfig(kernel, static_cast<cudaFuncCache>(cache)); });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction kernel, CUoccupancyB2DSize shared_for,
                                          size_t shared_bytes, int limit) {
  return serve([&](Call& call) { best_block(call, grid, block, kernel, shared_for, shared_bytes, limit); });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction kernel,
                                                   CUoccupancyB2DSize shared_for, size_t shared_bytes, int limit,
                                                   unsigned /*flags*/) {
  return serve([&](Call& call) { best_block(call, grid, block, kernel, shared_for, shared_bytes, limit); });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction kernel, const CUlaunchConfig* config) {
  Translated<cudaLaunchConfig_t> wanted(config, [](const CUlaunchConfig& given) { return to_runtime(given); });
  return through_runtime(
      [&] { return cudaOccupancyMaxActiveClusters(clusters, static_cast<const void*>(kernel), wanted); });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* size, CUfunction kernel, const CUlaunchConfig* config) {
  Translated<cudaLaunchConfig_t> wanted(config, [](const CUlaunchConfig& given) { return to_runtime(given); });
  return through_runtime(
      [&] { return cudaOccupancyMaxPotentialClusterSize(size, static_cast<const void*>(kernel), wanted); });
}

cudaLaunchConfig_t driver::to_runtime(const CUlaunchConfig& config) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes,
          config.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(config.attrs),
          config.numAttrs};
}
