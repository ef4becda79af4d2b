// Clusters of blocks
#include "core/clusters.hpp"

#include "device/clusters.hpp"
#include "front/cudart/commands.hpp"

using namespace warpwise;
using namespace warpwise::cudart;

namespace {

struct ClusterQuestion {
  ClusterQuestion(Call& call, const void* kernel, const cudaLaunchConfig_t& config)
      : function(function_of(call, kernel)) {
    LaunchCall request;
    for (const auto& [id, padding, value] : std::span(config.attrs, config.numAttrs))
      apply_attribute(id, value, request);
    // No finding: a program may try shapes until one is allowed.
    if (check_cluster(function, {config.gridDim.x, config.gridDim.y, config.gridDim.z}, request.cluster))
      fail(Status::kInvalidClusterSize);
    shape = cluster_of(function, request.cluster);
    const uint32_t threads = config.blockDim.x * config.blockDim.y * config.blockDim.z;
    require(threads > 0, "is given a block without threads");
    blocks = blocks_per_multiprocessor(function, threads, config.dynamicSmemBytes);
  }

  const Function& function;
  std::optional<device::Dim3> shape;
  uint32_t blocks = 0;  // On each multiprocessor.
};

}  // namespace

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return serve([&](Call& call) {
    const ClusterQuestion asked(call, kernel, given(config));
    given(clusters) =
        asked.shape
            ? static_cast<int>(device::resident_clusters(call.process.profile, asked.shape->volume(), asked.blocks))
            : 0;
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel, const cudaLaunchConfig_t* config) {
  return serve([&](Call& call) {
    const ClusterQuestion asked(call, kernel, given(config));
    given(size) = asked.blocks != 0 ? static_cast<int>(largest_cluster(asked.function)) : 0;
  });
}
