// The exact sum and dot product.
//
// Doubles go to the accumulator one by one. Floats first try a shortcut: a thread adds its batch in a double, whose 29
// spare bits nearly always keep that exact, and gives the accumulator only the total. On an H100 that takes the sum of
// 2^28 floats from 368 to 338 us.
#include "kernels/exact_accumulator.cuh"
#include "warpwise/warpwise.h"

namespace warpwise::kernels {
namespace {

using detail::kReduceThreads;

// A sum kept twice, rounded up and rounded down. The two agree only if no addition was rounded.
class CheckedSum {
 public:
  __device__ explicit CheckedSum(double first) : up_(first), down_(first) {}

  __device__ void add(double term) {
    up_ = __dadd_ru(up_, term);
    down_ = __dadd_rd(down_, term);
  }
  __device__ bool is_exact() const { return up_ == down_; }
  // Rounding up gives zeros the signs that rounding to nearest does.
  __device__ double value() const { return up_; }

 private:
  double up_;
  double down_;
};

template <int kCount, class Term>
__device__ CheckedSum checked_sum(Term term) {
  CheckedSum sum(term(0));
#pragma unroll
  for (int i = 1; i < kCount; ++i) sum.add(term(i));
  return sum;
}

constexpr int kFloatBits = Format<float>::kPrecision;
constexpr int kDoubleBits = Format<double>::kPrecision;

// For products of kFactors numbers. Floats arrive as doubles, whose trailing zeros reach lower, and as totals of up to
// 16, which reach higher.
template <class Real, int kFactors>
using AccumulatorFor = ExactAccumulator<kFactors * Format<Real>::kLowest - (sizeof(Real) == 4 ? kDoubleBits - 1 : 0),
                                        kFactors * Format<Real>::kHighest + (sizeof(Real) == 4 ? 4 : 0)>;
static_assert(detail::kReduceVectors * detail::kVectorWidth<float> <= 16);

template <int kCount, class Accumulator, class Items>
__device__ void add_terms(Accumulator& accumulator, const Items& x) {
  using Real = decltype(x[0]);
  if constexpr (std::is_same_v<Real, float> && kCount > 1) {
    const CheckedSum sum = checked_sum<kCount>([&](int i) { return x[i]; });
    if (sum.is_exact()) return accumulator.template add<kDoubleBits>(sum.value());
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) accumulator.template add<Format<Real>::kPrecision>(x[i]);
}

template <int kCount, class Accumulator, class Items>
__device__ void add_float_products(Accumulator& accumulator, const Items& a, const Items& b) {
  const auto product = [&](int i) { return __dmul_rn(a[i], b[i]); };
  if constexpr (kCount > 1) {
    // A product is exact in a double, but leaves it few spare bits. Its two halves leave many.
    const auto upper_half = [&](int i) { return __hiloint2double(__double2hiint(product(i)), 0); };
    const CheckedSum upper = checked_sum<kCount>(upper_half);
    const CheckedSum lower = checked_sum<kCount>([&](int i) { return product(i) - upper_half(i); });
    if (upper.is_exact() && lower.is_exact()) {
      accumulator.template add<kDoubleBits>(upper.value());
      if (lower.value() != 0) accumulator.template add<kDoubleBits>(lower.value());  // Its +0 would hide a -0.
      return;
    }
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) accumulator.template add<2 * kFloatBits>(product(i));
}

template <int kCount, class Accumulator, class Items>
__device__ void add_terms(Accumulator& accumulator, const Items& a, const Items& b) {
  if constexpr (std::is_same_v<decltype(a[0]), float>) {
    add_float_products<kCount>(accumulator, a, b);
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) accumulator.add_product(a[i], b[i]);
  }
}

// Sums x[i], or x[i] * y[i].
template <class Result, class Real, class... Y>
__global__ void __launch_bounds__(kReduceThreads, detail::kReduceBlocksPerMultiprocessor)
    exact_kernel(Result* result, size_t n, warpwise_workspace* workspace, const Real* x, const Y*... y) {
  using Accumulator = AccumulatorFor<Real, 1 + sizeof...(Y)>;
  __shared__ typename Accumulator::Storage storage;
  Accumulator accumulator(storage, n > 0);
  detail::wait_for_previous_kernel();
  detail::for_each_batch(x, n,
                         [&](auto batch) { add_terms<batch.kSize>(accumulator, batch.load(x), batch.load(y)...); });
  accumulator.finish(workspace->digit_rows, result);
}

template <class Result, class Real, class... Y>
cudaError_t sum_exactly(Result* result, size_t n, warpwise_workspace* workspace, cudaStream_t stream, const Real* x,
                        const Y*... y) {
  using namespace detail;
  if (!(is_array(x, n) && ... && is_array(y, n)) || !is_object(result) || !is_object(workspace))
    return cudaErrorInvalidValue;
  size_t blocks = 0;
  if (const cudaError_t status = plan_reduction<Real>(n, kTermsPerBlock, &blocks); status != cudaSuccess) return status;
  return launch(exact_kernel<Result, Real, Y...>, blocks, kReduceThreads, stream, result, n, workspace, x, y...);
}

}  // namespace
}  // namespace warpwise::kernels

using warpwise::kernels::sum_exactly;

cudaError_t warpwise_sum_f32(const float* x, float* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream) {
  return sum_exactly(result, n, workspace, stream, x);
}

cudaError_t warpwise_sum_f64(const double* x, double* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream) {
  return sum_exactly(result, n, workspace, stream, x);
}

cudaError_t warpwise_sum_f32_to_f64(const float* x, double* result, size_t n, warpwise_workspace* workspace,
                                    cudaStream_t stream) {
  return sum_exactly(result, n, workspace, stream, x);
}

cudaError_t warpwise_dot_f32(const float* a, const float* b, float* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream) {
  return sum_exactly(result, n, workspace, stream, a, b);
}

cudaError_t warpwise_dot_f64(const double* a, const double* b, double* result, size_t n, warpwise_workspace* workspace,
                             cudaStream_t stream) {
  return sum_exactly(result, n, workspace, stream, a, b);
}

cudaError_t warpwise_dot_f32_to_f64(const float* a, const float* b, double* result, size_t n,
                                    warpwise_workspace* workspace, cudaStream_t stream) {
  return sum_exactly(result, n, workspace, stream, a, b);
}
