// The memory that the program holds: from cudaMalloc and its kin, pinned and managed, and __device__ variables.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "gpu/inject/activity.hpp"
#include "gpu/replay/regions.hpp"

namespace warpwise::gpu {

class AllocationLog {
 public:
  void read(const MemoryActivity& activity);

  // What a kernel on this GPU, in the current context, can reach. The oldest first.
  std::vector<Allocation> reachable_from(CUdevice device) const;

 private:
  struct Entry {
    uint64_t order, bytes;
    CUpti_ActivityMemoryKind kind;
  };
  std::unordered_map<uint64_t, Entry> entries_;  // By address.
  uint64_t next_order_ = 0;
};

}  // namespace warpwise::gpu
