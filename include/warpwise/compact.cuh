// Stable compaction in one pass over memory.
//
// A block loads a tile, counts what it keeps and publishes the count. While earlier tiles' counts arrive it packs the
// kept elements into shared memory, from where they leave as whole cache lines: 531 us for 2^28 ints on an H100,
// against 611 when each thread stores its own.
#pragma once

#include "warpwise/collectives.cuh"
#include "warpwise/detail/tile_chain.cuh"
#include "warpwise/workspace.hpp"

namespace warpwise {
namespace detail {

// 2^28 ints on an H100: 531 us. Half the rows took 555 us and vector loads 551. A fifth block to each multiprocessor
// gains 3 us, but leaves no registers for a predicate.
inline constexpr int kCompactThreads = 256;
inline constexpr int kCompactBytesPerThread = 128;
inline constexpr int kCompactBlocksPerMultiprocessor = 4;

// One thread's share of a tile. Each warp takes a run of rows, and each lane one element of each row.
template <class T>
struct CompactShare {
  static_assert(sizeof(T) <= kCompactBytesPerThread && std::is_trivially_copyable_v<T>,
                "compaction takes trivially copyable types of at most 128 bytes");
  static constexpr int kRows = std::min<int>(kCompactBytesPerThread / sizeof(T), 32);
  static constexpr int kTile = kCompactThreads * kRows;

  // Takes the `count` elements from in[start] on, and asks keep(element, index) about each.
  template <class Keep>
  __device__ __forceinline__ void load(const T* in, int64_t start, int count, Keep& keep) {
    const int offset = threadIdx.x / kWarpSize * (kRows * kWarpSize) + threadIdx.x % kWarpSize;
    const int64_t first = start + offset;
    const auto exists = [&](int row) { return count == kTile || offset + row * kWarpSize < count; };
#pragma unroll
    for (int row = 0; row < kRows; ++row) items[row] = exists(row) ? in[first + row * kWarpSize] : T{};
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (exists(row) && keep(items[row], first + row * kWarpSize)) kept_rows |= 1U << row;
    }
  }

  // Writes the warp's kept elements one after another.
  __device__ void pack(T* packed) const {
    const unsigned lower_lanes = (1U << threadIdx.x % kWarpSize) - 1;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const bool kept = kept_rows >> row & 1;
      const unsigned kept_lanes = __ballot_sync(kAllLanes, kept);
      if (kept) packed[__popc(kept_lanes & lower_lanes)] = items[row];
      packed += __popc(kept_lanes);
    }
  }

  T items[kRows];
  unsigned kept_rows = 0;
};

template <class T, class Keep>
__global__ void __launch_bounds__(kCompactThreads, kCompactBlocksPerMultiprocessor)
    compact_kernel(const T* in, T* out, size_t* kept, int64_t n, Keep keep, Leg leg) {
  constexpr int kTile = CompactShare<T>::kTile;
  __shared__ SharedArray<T, kTile> packed;
  const int64_t start = static_cast<int64_t>(leg.tile()) * kTile;

  wait_for_previous_kernel();
  TileChain<size_t, Plus> chain(leg, 0, {});
  prefetch_later_tile<kTile>(in, start, n);
  CompactShare<T> share;
  if (n - start >= kTile) {
    share.load(in, start, kTile, keep);  // A constant count, so that this copy has no bounds checks.
  } else {
    share.load(in, start, n - start, keep);
  }

  const auto counts = scan_warp_totals(warp_reduce(__popc(share.kept_rows)), Plus{});
  const int count = counts.whole_block();
  chain.publish(count);
  share.pack(&packed[counts.before_this_warp(0)]);
  const size_t kept_before = chain.prefix();

  out += kept_before;
#pragma unroll 4
  for (int i = static_cast<int>(threadIdx.x) - line_offset(out); i < count; i += kCompactThreads) {
    if (i >= 0) out[i] = packed[i];
  }
  if (threadIdx.x == 0 && start + kTile >= n) *kept = kept_before + count;
}

template <class T, class Keep>
cudaError_t compact(const T* in, T* out, size_t* kept, size_t n, Keep keep, warpwise_workspace* workspace,
                    cudaStream_t stream) {
  // `out` needs room only for what is kept, so its first element is all that is known to belong to it.
  if (!is_array(in, n) || !is_array(out, n) || !are_disjoint(in, n, out, 1) || !is_object(kept) ||
      !is_object(workspace)) {
    return cudaErrorInvalidValue;
  }
  // An empty input still takes a tile, which stores the count.
  const size_t tiles = std::max<size_t>(divide_up<size_t>(n, CompactShare<T>::kTile), 1);
  return for_each_leg(tiles, workspace, [&](Leg leg, size_t blocks) {
    return launch(compact_kernel<T, Keep>, blocks, kCompactThreads, stream, in, out, kept, n, keep, leg);
  });
}

template <class Predicate>
struct KeepIf {
  Predicate predicate;

  template <class T>
  __device__ bool operator()(const T& element, int64_t) {
    return static_cast<bool>(predicate(element));
  }
};

template <class Flag>
struct KeepFlagged {
  const Flag* flags;

  template <class T>
  __device__ bool operator()(const T&, int64_t index) const {
    return static_cast<bool>(flags[index]);
  }
};

}  // namespace detail

// Copies the elements that satisfy `predicate` to the start of `out`, in order, and stores how many in `kept`. The rest
// of `out` is left alone. `out` must not overlap an input.
template <class T, class Predicate>
cudaError_t compact(const T* in, T* out, size_t* kept, size_t n, Predicate predicate, warpwise_workspace* workspace,
                    cudaStream_t stream = nullptr) {
  return detail::compact(in, out, kept, n, detail::KeepIf<Predicate>{predicate}, workspace, stream);
}

// The same for the elements whose flag is not zero.
template <class T, class Flag>
cudaError_t compact_flagged(const T* in, const Flag* flags, T* out, size_t* kept, size_t n,
                            warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  if (!detail::is_array(flags, n) || !detail::are_disjoint(flags, n, out, 1)) return cudaErrorInvalidValue;
  return detail::compact(in, out, kept, n, detail::KeepFlagged<Flag>{flags}, workspace, stream);
}

}  // namespace warpwise
