#include "device/clusters.hpp"

#include <algorithm>
#include <vector>

namespace warpwise::device {
namespace {

constexpr uint32_t kMostClusteredBlocks = 8;  // On one multiprocessor.
constexpr uint32_t kUsualGroup = 16;

// A cluster of more than two blocks lies within one group of multiprocessors. The groups differ from chip to chip;
// these sizes follow from the occupancy that one H100 reports, which leaves eight multiprocessors to pairs.
std::vector<uint32_t> groups_of(const Profile& profile) {
  if (profile.architecture.major == 9 && profile.multiprocessors == 132) return {18, 18, 16, 16, 16, 16, 16, 8};
  std::vector<uint32_t> groups(profile.multiprocessors / kUsualGroup, kUsualGroup);
  groups.push_back(profile.multiprocessors % kUsualGroup);
  return groups;
}

}  // namespace

uint32_t largest_cluster(const Architecture& architecture, bool non_portable) {
  if (architecture.major < 9) return 1;
  return non_portable && architecture.major < 12 ? 2 * kPortableClusterBlocks : kPortableClusterBlocks;
}

uint32_t resident_clusters(const Profile& profile, uint32_t cluster_blocks, uint32_t blocks_per_multiprocessor) {
  const uint32_t layers = std::min(blocks_per_multiprocessor, kMostClusteredBlocks);
  if (cluster_blocks <= 2) return profile.multiprocessors * layers / cluster_blocks;
  uint32_t clusters = 0;
  for (const uint32_t group : groups_of(profile))
    clusters += group >= cluster_blocks ? group * layers / cluster_blocks : 0;
  return clusters;
}

}  // namespace warpwise::device
