// True sums from MPFR, and the inputs to try exact sums on.
#pragma once

#include <mpfr.h>

#include <cmath>
#include <limits>

#include "support.hpp"

namespace warpwise::testing {

// A sum of products, with enough bits that no addition is rounded.
class TrueSum {
 public:
  template <class Real>
  explicit TrueSum(const std::vector<Real>& a, const std::vector<Real>& b = {}) {
    mpfr_init2(total_, sizeof(Real) == 4 ? 640 : 4288);
    mpfr_init2(term_, 106);
    mpfr_set_zero(total_, a.empty() ? 1 : -1);
    for (size_t i = 0; i < a.size(); ++i) {
      mpfr_set_d(term_, a[i], MPFR_RNDN);
      if (!b.empty()) mpfr_mul_d(term_, term_, b[i], MPFR_RNDN);
      if (mpfr_add(total_, total_, term_, MPFR_RNDN) != 0) ADD_FAILURE() << "the reference was rounded";
    }
  }
  TrueSum(const TrueSum&) = delete;
  TrueSum& operator=(const TrueSum&) = delete;
  ~TrueSum() {
    mpfr_clear(total_);
    mpfr_clear(term_);
  }

  float as_float() const { return mpfr_get_flt(total_, MPFR_RNDN); }
  double as_double() const { return mpfr_get_d(total_, MPFR_RNDN); }
  template <class Real>
  Real as() const {
    return sizeof(Real) == 4 ? as_float() : as_double();
  }

 private:
  mpfr_t total_;
  mpfr_t term_;
};

inline void expect_same(double actual, double expected) {
  const bool same =
      std::isnan(expected) ? std::isnan(actual) : actual == expected && std::signbit(actual) == std::signbit(expected);
  EXPECT_TRUE(same) << std::hexfloat << actual << " should be " << expected;
}

template <class Real>
class ExactTest : public KernelTest {
 protected:
  using Values = std::vector<Real>;
  using Limits = std::numeric_limits<Real>;
  static constexpr int kLowest = Limits::min_exponent - Limits::digits;
  static constexpr int kHighest = Limits::max_exponent - 1;

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  Real either_sign(Real value) { return random_() % 2 == 0 ? value : -value; }

  // Full significands, either sign, and exponents from `low` to `high`.
  Values spread(size_t n, int low, int high) {
    return tabulate(n, [&](size_t) {
      const auto significand = static_cast<Real>((random_() | uint64_t{1} << 63) >> (64 - Limits::digits));
      return either_sign(std::ldexp(significand, between(low, high) - Limits::digits + 1));
    });
  }

  // Exponents from a random range of any width. A third of the values cancel others, and `odd_share` in 1000 are zeros,
  // extremes or not finite.
  Values mixture(size_t n, int odd_share) {
    const int low = random_() % 4 == 0 ? kLowest : between(kLowest, kHighest);
    Values values = spread(n, low, std::min(low + (1 << between(0, 12)), kHighest));
    const Real odd[] = {0, Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
    for (size_t i = 0; i < n; ++i) {
      if (i % 3 == 2) values[i] = -values[i - 1];
      if (between(0, 999) < odd_share) values[i] = either_sign(odd[between(0, 4)]);
    }
    return values;
  }
};

using Reals = ::testing::Types<float, double>;

}  // namespace warpwise::testing
