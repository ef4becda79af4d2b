// How large a cluster of blocks may be, and how many a card holds at once.
#pragma once

#include <cstdint>

#include "device/profile.hpp"

namespace warpwise::device {

inline constexpr uint32_t kPortableClusterBlocks = 8;

// 1 on a card that has no clusters.
uint32_t largest_cluster(const Architecture& architecture, bool non_portable);
// As cudaOccupancyMaxActiveClusters counts them.
uint32_t resident_clusters(const Profile& profile, uint32_t cluster_blocks, uint32_t blocks_per_multiprocessor);

}  // namespace warpwise::device
