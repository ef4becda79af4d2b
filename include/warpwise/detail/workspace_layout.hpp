// What is inside a workspace. It starts as zeros, and every kernel leaves it fit for the next, so that no call on an
// array needs a second launch to prepare it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace warpwise::detail {

// Tiles in one launch of a scan or compaction. Longer inputs take several launches, which fixes the workspace's size.
inline constexpr unsigned kMaxTiles = 1 << 15;

inline constexpr int kMaxDigitRows = 272;

// What one tile tells later tiles; see tile_chain.cuh. Each has a 32-byte sector to itself: packed four to a sector,
// a scan of 2^28 took 742 us on an H100, against 716.
struct alignas(32) TileSlot {
  uint64_t words[2];
};

}  // namespace warpwise::detail

struct warpwise_workspace {
  warpwise::detail::TileSlot
      slots[warpwise::detail::kMaxTiles];                // Sums of long rows and columns borrow these, and zero them.
  uint64_t digit_rows[warpwise::detail::kMaxDigitRows];  // An exact sum in progress; zero between calls.
  uint64_t epoch;                                        // Counts the launches that have used `slots`.
  uint64_t carry;                                        // The total of the last such launch.
};

namespace warpwise::detail {

inline cudaError_t create_workspace(warpwise_workspace** workspace) {
  *workspace = nullptr;
  void* memory = nullptr;
  cudaError_t status = cudaMalloc(&memory, sizeof(warpwise_workspace));
  if (status != cudaSuccess) return status;
  status = cudaMemset(memory, 0, sizeof(warpwise_workspace));
  // The memset is asynchronous, and non-blocking streams would not wait for it.
  if (status == cudaSuccess) status = cudaStreamSynchronize(nullptr);
  if (status == cudaSuccess) {
    *workspace = static_cast<warpwise_workspace*>(memory);
  } else {
    cudaFree(memory);
  }
  return status;
}

}  // namespace warpwise::detail
