// Reductions and scans across a warp or a block, for use inside kernels.
//
// T is any trivially copyable type. The operator must be associative; operands stay in thread order, so it need not
// commute. Threads are ordered with x fastest, then y, then z.
#pragma once

#include <cstring>
#include <type_traits>

#include "warpwise/detail/arguments.hpp"
#include "warpwise/detail/memory.cuh"
#include "warpwise/operators.cuh"

namespace warpwise {

inline constexpr int kWarpSize = 32;

namespace detail {

inline constexpr unsigned kAllLanes = ~0U;

__device__ inline int thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline int block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline int block_warps() { return (block_threads() + kWarpSize - 1) / kWarpSize; }
__device__ inline int warp_rank() { return static_cast<unsigned>(thread_rank()) / kWarpSize; }
__device__ inline int lane_rank() { return static_cast<unsigned>(thread_rank()) % kWarpSize; }
__device__ inline int warp_lanes() { return ::min(kWarpSize, block_threads() - warp_rank() * kWarpSize); }
__device__ inline unsigned first_lanes(int count) { return kAllLanes >> (kWarpSize - count); }

template <class T, class Shuffle>
__device__ T shuffle_words(T value, Shuffle shuffle) {
  static_assert(std::is_trivially_copyable_v<T>);
  unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = shuffle(word);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__device__ T from_lane(T value, int lane, int lanes = kWarpSize) {
  return shuffle_words(value, [&](unsigned word) { return __shfl_sync(first_lanes(lanes), word, lane); });
}

// The lowest `distance` lanes get their own value back.
template <class T>
__device__ T from_lower_lane(T value, int distance, int lanes = kWarpSize) {
  return shuffle_words(value, [&](unsigned word) { return __shfl_up_sync(first_lanes(lanes), word, distance); });
}

}  // namespace detail

// The warp functions must be called by the first `lanes` lanes of the warp, and by no others.

// Lane i gets the values of lanes 0 to i, combined.
template <class T, class Op = Plus>
__device__ T warp_inclusive_scan(T value, Op op = {}, int lanes = kWarpSize) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T lower = detail::from_lower_lane(value, distance, lanes);
    if (detail::lane_rank() >= distance) value = op(lower, value);
  }
  return value;
}

// Lane i gets the values of lanes 0 to i - 1, combined. Lane 0 gets `identity`.
template <class T, class Op = Plus>
__device__ T warp_exclusive_scan(T value, detail::NotDeduced<T> identity = {}, Op op = {}, int lanes = kWarpSize) {
  const T lower = detail::from_lower_lane(warp_inclusive_scan(value, op, lanes), 1, lanes);
  return detail::lane_rank() == 0 ? identity : lower;
}

// Every lane gets all the values, combined.
template <class T, class Op = Plus>
__device__ T warp_reduce(T value, Op op = {}, int lanes = kWarpSize) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, int> || std::is_same_v<T, unsigned>) {
    if constexpr (std::is_same_v<Op, Plus>) return __reduce_add_sync(detail::first_lanes(lanes), value);
    if constexpr (std::is_same_v<Op, Min>) return __reduce_min_sync(detail::first_lanes(lanes), value);
    if constexpr (std::is_same_v<Op, Max>) return __reduce_max_sync(detail::first_lanes(lanes), value);
  }
#endif
  return detail::from_lane(warp_inclusive_scan(value, op, lanes), lanes - 1, lanes);
}

namespace detail {

// The inclusive scan of one value for each warp of the block.
template <class T>
struct WarpTotals {
  const T* running;

  __device__ T before_this_warp(T identity) const { return warp_rank() == 0 ? identity : running[warp_rank() - 1]; }
  __device__ T whole_block() const { return running[block_warps() - 1]; }
};

// Takes each warp's total from its last lane. The result lasts until the next call, which needs no barrier before it:
// `running` is rewritten only after that call's first barrier.
template <class T, class Op>
__device__ WarpTotals<T> scan_warp_totals(T total, Op op) {
  __shared__ SharedArray<T, kWarpSize> totals;
  __shared__ SharedArray<T, kWarpSize> running;
  if (lane_rank() == warp_lanes() - 1) totals[warp_rank()] = total;
  __syncthreads();
  const int rank = thread_rank();
  if (rank < block_warps()) running[rank] = warp_inclusive_scan(totals[rank], op, block_warps());
  __syncthreads();
  return {&running[0]};
}

}  // namespace detail

// The block functions must be called by every thread of the block, which may have any shape. They bring their own
// shared memory and barriers, and can be called one after another.

// Every thread gets all the values, combined.
template <class T, class Op = Plus>
__device__ T block_reduce(T value, Op op = {}) {
  return detail::scan_warp_totals(warp_reduce(value, op, detail::warp_lanes()), op).whole_block();
}

// Thread i gets the values of threads 0 to i, combined.
template <class T, class Op = Plus>
__device__ T block_inclusive_scan(T value, Op op = {}) {
  const T in_warp = warp_inclusive_scan(value, op, detail::warp_lanes());
  const auto totals = detail::scan_warp_totals(in_warp, op);
  return detail::warp_rank() == 0 ? in_warp : op(totals.running[detail::warp_rank() - 1], in_warp);
}

// Thread i gets the values of threads 0 to i - 1, combined. Thread 0 gets `identity`.
template <class T, class Op = Plus>
__device__ T block_exclusive_scan(T value, detail::NotDeduced<T> identity = {}, Op op = {}) {
  const T in_warp = warp_exclusive_scan(value, identity, op, detail::warp_lanes());
  return op(detail::scan_warp_totals<T>(op(in_warp, value), op).before_this_warp(identity), in_warp);
}

}  // namespace warpwise
