// Integer sums, minima and maxima. The exact floating-point sum and dot product are in warpwise.hpp.
#pragma once

#include <limits>
#include <type_traits>

#include "warpwise/collectives.cuh"
#include "warpwise/detail/batches.cuh"
#include "warpwise/detail/tile_chain.cuh"
#include "warpwise/workspace.hpp"

namespace warpwise {
namespace detail {

// `op` must commute.
template <class T, class Result, class Op>
__global__ void __launch_bounds__(kReduceThreads, kReduceBlocksPerMultiprocessor)
    reduce_kernel(const T* x, Result* result, size_t n, Result identity, Op op, Leg leg) {
  wait_for_previous_kernel();
  TileChain<Result, Op> chain(leg, identity, op);
  Result total = identity;
  for_each_batch(x, n, [&](auto batch) {
    const auto items = batch.load(x);
#pragma unroll
    for (int i = 0; i < batch.kSize; ++i) total = op(total, static_cast<Result>(items[i]));
  });

  total = block_reduce(total, op);
  chain.publish(total);
  total = op(chain.prefix(), total);
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *result = total;
}

template <class T, class Result, class Op>
cudaError_t reduce(const T* x, Result* result, size_t n, Result identity, Op op, warpwise_workspace* workspace,
                   cudaStream_t stream) {
  static_assert(std::is_arithmetic_v<T>);
  if (!is_array(x, n) || !is_object(result) || !is_object(workspace)) return cudaErrorInvalidValue;
  size_t blocks = 0;
  if (const cudaError_t status = plan_reduction<T>(n, &blocks); status != cudaSuccess) return status;
  return launch(reduce_kernel<T, Result, Op>, blocks, kReduceThreads, stream, x, result, n, identity, op,
                Leg{0, workspace});
}

}  // namespace detail

// The sum of integers, computed in Total, which wraps. Any sum of 2^32 ints fits in 64 bits.
template <class T, class Total, class = std::enable_if_t<std::is_integral_v<T> && std::is_integral_v<Total>>>
cudaError_t sum(const T* x, Total* result, size_t n, warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  return detail::reduce(x, result, n, Total{0}, Plus{}, workspace, stream);
}

// The least element: NaN if any is NaN, and the type's highest value if there is none.
template <class T>
cudaError_t min(const T* x, T* result, size_t n, warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  using Limits = std::numeric_limits<T>;
  return detail::reduce<T, T>(x, result, n, Limits::has_infinity ? Limits::infinity() : Limits::max(), Min{}, workspace,
                              stream);
}

// The greatest element: NaN if any is NaN, and the type's lowest value if there is none.
template <class T>
cudaError_t max(const T* x, T* result, size_t n, warpwise_workspace* workspace, cudaStream_t stream = nullptr) {
  using Limits = std::numeric_limits<T>;
  return detail::reduce<T, T>(x, result, n, Limits::has_infinity ? -Limits::infinity() : Limits::lowest(), Max{},
                              workspace, stream);
}

}  // namespace warpwise
