// Prefix scans in one pass over memory. `out` may be `in`.
//
// A block holds one tile in registers. Each warp takes a run of rows, and in each row each lane takes one vector, so
// that every access is coalesced and nothing passes through shared memory but the warps' totals.
#pragma once

#include "warpwise/collectives.cuh"
#include "warpwise/detail/tile_chain.cuh"
#include "warpwise/workspace.hpp"

namespace warpwise {
namespace detail {

// 2^28 ints on an H100: 716 us. Half the rows took 821 us; twice the threads took 715, but 0.6 us longer at 10^5.
inline constexpr int kScanThreads = 256;
inline constexpr int kScanRows = 8;
// Allows 64 registers. With 5 blocks the tile spills, and takes 779 us.
inline constexpr int kScanBlocksPerMultiprocessor = 4;

enum class ScanKind { kInclusive, kExclusive };

// One thread's share of a tile.
template <class T>
struct ScanShare {
  static constexpr int kWidth = std::min(kVectorWidth<T>, 4);
  static constexpr int kRowLength = kWarpSize * kWidth;
  static constexpr int kTile = kScanThreads * kScanRows * kWidth;

  // Where each row's vector starts within the tile.
  __device__ static int offset(int row) {
    return (threadIdx.x / kWarpSize * kScanRows + row) * kRowLength + threadIdx.x % kWarpSize * kWidth;
  }

  // Only the offsets from `begin` to `end` of the tile exist.
  __device__ void load(const T* tile, int begin, int end, T filler) {
    if (end - begin == kTile && is_pack_aligned<kWidth>(tile)) {
#pragma unroll
      for (int row = 0; row < kScanRows; ++row) rows[row] = load_aligned<kWidth>(tile + offset(row));
    } else {
      for_each_item([&](T& item, int at) { item = at >= begin && at < end ? tile[at] : filler; });
    }
  }

  __device__ void store(T* tile, int begin, int end) {
    if (end - begin == kTile && is_pack_aligned<kWidth>(tile)) {
#pragma unroll
      for (int row = 0; row < kScanRows; ++row) store_aligned(tile + offset(row), rows[row]);
    } else {
      for_each_item([&](T& item, int at) {
        if (at >= begin && at < end) tile[at] = item;
      });
    }
  }

  // Scans the warp's rows in place. Every lane gets their total.
  template <ScanKind kKind, class Op>
  __device__ T scan_in_warp(T identity, Op op) {
    T earlier_rows = identity;
#pragma unroll
    for (auto& row : rows) {
#pragma unroll
      for (int i = 1; i < kWidth; ++i) row[i] = op(row[i - 1], row[i]);
      const T through_lane = op(earlier_rows, warp_inclusive_scan(row[kWidth - 1], op));
      const T lower = from_lower_lane(through_lane, 1);
      const T before_lane = threadIdx.x % kWarpSize == 0 ? earlier_rows : lower;
      earlier_rows = from_lane(through_lane, kWarpSize - 1);
#pragma unroll
      for (int i = kWidth - 1; i >= 0; --i) {
        const int last = kKind == ScanKind::kInclusive ? i : i - 1;
        row[i] = last < 0 ? before_lane : op(before_lane, row[last]);
      }
    }
    return earlier_rows;
  }

  template <class Visit>
  __device__ void for_each_item(Visit visit) {
#pragma unroll
    for (int row = 0; row < kScanRows; ++row) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) visit(rows[row][i], offset(row) + i);
    }
  }

  Pack<T, kWidth> rows[kScanRows];
};

template <ScanKind kKind, class T, class Op>
__global__ void __launch_bounds__(kScanThreads, kScanBlocksPerMultiprocessor)
    scan_kernel(const T* in, T* out, int64_t n, T identity, Op op, Leg leg) {
  constexpr int kTile = ScanShare<T>::kTile;
  const int64_t start = static_cast<int64_t>(leg.tile()) * kTile - line_offset(out);
  const int begin = start < 0 ? -start : 0;
  const int end = n - start < kTile ? n - start : kTile;

  wait_for_previous_kernel();
  TileChain<T, Op> chain(leg, identity, op);
  ScanShare<T> share;
  share.load(in + start, begin, end, identity);
  prefetch_later_tile<kTile>(in, start, n);

  const auto totals = scan_warp_totals(share.template scan_in_warp<kKind>(identity, op), op);
  chain.publish(totals.whole_block());
  const T before_warp = op(chain.prefix(), totals.before_this_warp(identity));

  share.for_each_item([&](T& item, int) { item = op(before_warp, item); });
  share.store(out + start, begin, end);
}

template <ScanKind kKind, class T, class Op>
cudaError_t scan(const T* in, T* out, size_t n, T identity, Op op, warpwise_workspace* workspace, cudaStream_t stream) {
  if (!is_array(in, n) || !is_array(out, n) || !is_in_place_or_disjoint(in, out, n) || !is_object(workspace)) {
    return cudaErrorInvalidValue;
  }
  if (n == 0) return cudaSuccess;
  const size_t tiles = divide_up<size_t>(line_offset(out) + n, ScanShare<T>::kTile);
  return for_each_leg(tiles, workspace, [&](Leg leg, size_t blocks) {
    return launch(scan_kernel<kKind, T, Op>, blocks, kScanThreads, stream, in, out, n, identity, op, leg);
  });
}

}  // namespace detail

// out[i] = in[0] op ... op in[i]. `op` must be associative, but need not commute; op(identity, x) must be x.
template <class T, class Op>
cudaError_t inclusive_scan(const T* in, T* out, size_t n, detail::NotDeduced<T> identity, Op op,
                           warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return detail::scan<detail::ScanKind::kInclusive>(in, out, n, identity, op, workspace, stream);
}

// out[i] = in[0] op ... op in[i - 1], and out[0] = identity.
template <class T, class Op>
cudaError_t exclusive_scan(const T* in, T* out, size_t n, detail::NotDeduced<T> identity, Op op,
                           warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return detail::scan<detail::ScanKind::kExclusive>(in, out, n, identity, op, workspace, stream);
}

template <class T>
cudaError_t inclusive_scan(const T* in, T* out, size_t n, warpwise_workspace* workspace,
                           cudaStream_t stream = nullptr) {
  return warpwise::inclusive_scan(in, out, n, T{}, Plus{}, workspace, stream);
}

template <class T>
cudaError_t exclusive_scan(const T* in, T* out, size_t n, warpwise_workspace* workspace,
                           cudaStream_t stream = nullptr) {
  return warpwise::exclusive_scan(in, out, n, T{}, Plus{}, workspace, stream);
}

}  // namespace warpwise
