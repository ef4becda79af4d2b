// Accumulators in users' own kernels, against MPFR.
#include "exact_support.hpp"
#include "warpwise/accumulator.cuh"

namespace warpwise::testing {
namespace {

constexpr int kSharedBins = 8;

// Threads whose bin is negative stay away. With `in_shared`, each block first fills accumulators of its own.
template <class Real>
__global__ void histogram(const Real* weights, const int* bins, int n, bool in_shared, Accumulator<Real>* totals) {
  __shared__ Accumulator<Real> own[kSharedBins];
  const int rank = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
  if (rank < kSharedBins) own[rank] = {};
  __syncthreads();
  for (int i = blockIdx.x * threads + rank; i < n; i += gridDim.x * threads) {
    if (bins[i] >= 0) atomic_add(in_shared ? &own[bins[i]] : &totals[bins[i]], weights[i]);
  }
  __syncthreads();
  if (in_shared && rank < kSharedBins) atomic_add(&totals[rank], own[rank]);
}

template <class Real>
class Accumulators : public ExactTest<Real> {
 protected:
  using Values = std::vector<Real>;

  static cudaError_t round_in_c(const Accumulator<Real>* totals, double* out, size_t n) {
    if constexpr (sizeof(Real) == 4) {
      return warpwise_round_accumulators_f32_to_f64(totals, out, n, nullptr);
    } else {
      return warpwise_round_accumulators_f64(totals, out, n, nullptr);
    }
  }

  void check_histogram(const Values& weights, const std::vector<int>& bins, int count) {
    const DeviceArray<Accumulator<Real>> totals(std::vector<Accumulator<Real>>(std::max(count, kSharedBins)));
    const DeviceArray<Real> device_weights(weights), same_type(count);
    const DeviceArray<int> device_bins(bins);
    const DeviceArray<double> doubles(count);
    const dim3 block(this->between(4, 70), this->between(2, 3));
    const bool in_shared = count <= kSharedBins && this->between(0, 1) == 1;
    histogram<<<this->between(1, 9), block>>>(device_weights.get(), device_bins.get(), weights.size(), in_shared,
                                              totals.get());
    check(round_accumulators(totals.get(), same_type.get(), count));
    check(round_in_c(totals.get(), doubles.get(), count));

    std::vector<Values> terms(count, Values{0});  // An accumulator starts from +0.
    for (size_t i = 0; i < weights.size(); ++i) {
      if (bins[i] >= 0) terms[bins[i]].push_back(weights[i]);
    }
    const auto on_host = totals.download();
    const Values actual = same_type.download();
    const std::vector<double> actual_doubles = doubles.download();
    for (int bin = 0; bin < count; ++bin) {
      const TrueSum expected(terms[bin]);
      expect_same(actual[bin], expected.as<Real>());
      expect_same(actual_doubles[bin], expected.as_double());
      expect_same(rounded(on_host[bin]), expected.as<Real>());
      expect_same(rounded<float>(on_host[bin]), expected.as_float());
    }
  }

  void check_sum(const Values& terms) { check_histogram(terms, std::vector<int>(terms.size(), 0), 1); }
};

TYPED_TEST_SUITE(Accumulators, Reals);

TYPED_TEST(Accumulators, WeightedHistograms) {
  for (int trial = 0; trial < 80; ++trial) {
    SCOPED_TRACE(trial);
    const size_t n = this->between(0, 1 << this->between(2, 11));
    const int count = 1 << this->between(0, 6);
    const auto bins = tabulate(n, [&](size_t) { return this->between(-trial % 2, count - 1); });
    this->check_histogram(this->mixture(n, trial % 4 == 0 ? 30 : 0), bins, count);
  }
}

// Each of these is as large as a word's terms get, so a few thousand make it wrap round, upwards and then downwards.
TYPED_TEST(Accumulators, WordsThatWrap) {
  using Real = TypeParam;
  const Real full =
      std::ldexp(std::nextafter(Real{1}, Real{0}), this->kLowest + std::numeric_limits<Real>::digits + 95);
  for (const Real term : {full, -full, std::numeric_limits<Real>::max()}) {
    std::vector<Real> terms(9000, term);
    this->check_sum(terms);
    terms.insert(terms.end(), 8999, -term);
    this->check_sum(terms);
  }
}

TYPED_TEST(Accumulators, TiesAndZeros) {
  using Real = TypeParam;
  using Limits = std::numeric_limits<Real>;
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const int exponent = this->between(this->kLowest + 60, this->kHighest);
    const Real half_unit = std::ldexp(Real{1}, exponent - Limits::digits);
    const Real nudge = trial % 3 == 0 ? 0 : std::ldexp(Real{1}, this->between(this->kLowest, exponent - 56));
    this->check_sum({this->spread(1, exponent, exponent)[0], this->either_sign(half_unit), this->either_sign(nudge)});
  }
  this->check_sum({-0.0, -0.0});
  this->check_sum({Limits::max(), Limits::denorm_min(), -Limits::max()});
}

TYPED_TEST(Accumulators, RoundingRefusesBadArguments) {
  const DeviceArray<Accumulator<TypeParam>> totals(2);
  EXPECT_EQ(this->round_in_c(totals.get(), nullptr, 2), cudaErrorInvalidValue);
  EXPECT_EQ(this->round_in_c(totals.get(), reinterpret_cast<double*>(totals.get() + 1), 2), cudaErrorInvalidValue);
  EXPECT_EQ(this->round_in_c(nullptr, nullptr, 0), cudaSuccess);
}

}  // namespace
}  // namespace warpwise::testing
