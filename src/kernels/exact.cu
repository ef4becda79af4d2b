// The exact sum and dot product.
#include "kernels/exact_terms.cuh"
#include "warpwise/detail/batches.cuh"
#include "warpwise/warpwise.h"

namespace warpwise::kernels {
namespace {

using detail::kReduceThreads;

// Sums x[i], or x[i] * y[i].
template <class T, class... Y>
__global__ void __launch_bounds__(kReduceThreads, detail::kReduceBlocksPerMultiprocessor)
    exact_kernel(Results result, size_t n, warpwise_workspace* workspace, const T* x, const Y*... y) {
  constexpr int kFactors = 1 + sizeof...(Y);
  using Sums = SumsFor<T, kFactors, 1>;
  static_assert(Sums::kRows <= detail::kMaxDigitRows);
  constexpr int kWarps = kReduceThreads / kWarpSize;
  constexpr int kWholeBatch = kIsDouble<T> ? 8 : 16;  // Any more would not fit in registers.
  // What follows the last whole batch is less than one more.
  constexpr int kBatchesPerCarry = (Sums::kCapacity / kWarps / (kIsDouble<T> ? kFactors : 1) - 1) / kWholeBatch - 1;
  static_assert(kBatchesPerCarry > 0);

  __shared__ typename Sums::Storage storage;
  Sums sums(storage, {kWarps, kWarpSize, int(gridDim.x), blockIdx.x == gridDim.x - 1, workspace->digit_rows}, n > 0);
  detail::wait_for_previous_kernel();
  int batches = 0;
  detail::for_each_batch<kWholeBatch / detail::kVectorWidth<T>>(x, n, [&](auto batch) {
    add_terms<batch.kSize>(sums, batch.load(x), batch.load(y)...);
    if (batch.kSize == kWholeBatch && ++batches == kBatchesPerCarry) {
      sums.carry();
      batches = 0;
    }
  });
  if (sums.finish()) result.store<T>(0, sums);
}

template <class Result, class T, class... Y>
cudaError_t sum_exactly(Result* result, size_t n, warpwise_workspace* workspace, cudaStream_t stream, const T* x,
                        const Y*... y) {
  using namespace detail;
  if (!(is_array(x, n) && ... && is_array(y, n)) || !is_object(result) || !is_object(workspace))
    return cudaErrorInvalidValue;
  size_t blocks = 0;
  if (const cudaError_t status = plan_reduction<T>(n, &blocks); status != cudaSuccess) return status;
  return launch(exact_kernel<T, Y...>, std::min<size_t>(blocks, kMaxParts), kReduceThreads, stream, Results(result), n,
                workspace, x, y...);
}

}  // namespace
}  // namespace warpwise::kernels

#define WARPWISE_DEFINE_EXACT(suffix, In, T, Result)                                                                   \
  cudaError_t warpwise_sum_##suffix(const In* x, Result* result, size_t n, warpwise_workspace* workspace,              \
                                    cudaStream_t stream) {                                                             \
    using namespace warpwise::kernels;                                                                                 \
    return sum_exactly(result, n, workspace, stream, reinterpret_cast<const T*>(x));                                   \
  }                                                                                                                    \
  cudaError_t warpwise_dot_##suffix(const In* a, const In* b, Result* result, size_t n, warpwise_workspace* workspace, \
                                    cudaStream_t stream) {                                                             \
    using namespace warpwise::kernels;                                                                                 \
    return sum_exactly(result, n, workspace, stream, reinterpret_cast<const T*>(a), reinterpret_cast<const T*>(b));    \
  }

WARPWISE_FOR_EACH_EXACT_TYPE(WARPWISE_DEFINE_EXACT)
