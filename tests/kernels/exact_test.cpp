// The exact sum and dot product, against MPFR.
#include "exact_support.hpp"
#include "warpwise/warpwise.hpp"

namespace warpwise::testing {
namespace {

template <class Real>
class Exact : public ExactTest<Real> {
 protected:
  using Values = std::vector<Real>;
  using ExactTest<Real>::between, ExactTest<Real>::spread, ExactTest<Real>::random_, ExactTest<Real>::workspace_;

  template <class Result>
  Result compute(const DeviceArray<Real>& a, const DeviceArray<Real>* b, size_t n) {
    const DeviceArray<Result> result(1);
    check(b ? dot(a.get(), b->get(), result.get(), n, workspace_) : sum(a.get(), result.get(), n, workspace_));
    return result.value();
  }

  void check_results(const TrueSum& expected, const DeviceArray<Real>& a, const DeviceArray<Real>* b, size_t n) {
    expect_same(compute<double>(a, b, n), expected.as_double());
    if constexpr (std::is_same_v<Real, float>) expect_same(compute<float>(a, b, n), expected.as_float());
  }

  void check_sum(const Values& x, size_t offset = 0) {
    check_results(TrueSum(x, {}), DeviceArray<Real>(x, offset), nullptr, x.size());
  }

  void check_dot(const Values& a, const Values& b, size_t a_offset = 0, size_t b_offset = 0) {
    const DeviceArray<Real> device_b(b, b_offset);
    check_results(TrueSum(a, b), DeviceArray<Real>(a, a_offset), &device_b, a.size());
  }

  // Hides the products among pairs that cancel, in a random order.
  void check_among_cancelling_pairs(Values a, Values b, int low, int high) {
    const size_t pairs = between(0, 600);
    const Values x = spread(pairs, low, high), y = spread(pairs, low, high);
    for (size_t i = 0; i < pairs; ++i) {
      a.insert(a.end(), {x[i], -x[i]});
      b.insert(b.end(), {y[i], y[i]});
    }
    auto same_order = random_;
    std::shuffle(a.begin(), a.end(), random_);
    std::shuffle(b.begin(), b.end(), same_order);
    check_sum(a, between(0, 3));
    check_dot(a, b, between(0, 3), between(0, 3));
  }
};

TYPED_TEST_SUITE(Exact, Reals);

TYPED_TEST(Exact, EveryLengthAndAlignment) {
  for (const Layout& layout : layouts_around(
           {16 / sizeof(TypeParam), 128 / sizeof(TypeParam), 8192 / sizeof(TypeParam), 32768 / sizeof(TypeParam)})) {
    SCOPED_TRACE(layout.describe());
    const auto a = this->spread(layout.n, -8, 0);
    this->check_sum(a, layout.first_offset);
    this->check_dot(a, this->spread(layout.n, -8, 0), layout.first_offset, layout.second_offset);
  }
}

// On an H100, this many give every block a whole batch. A few far smaller values make some batches miss the shortcut.
TYPED_TEST(Exact, EnoughForWholeBatches) {
  const size_t n = 266 * 32768 / sizeof(TypeParam) + 3001;
  const auto pattern = this->spread(10007, -8, 0);
  auto a = tabulate(n, [&](size_t i) { return pattern[i % pattern.size()]; });
  for (const auto tiny : this->spread(1000, -60, -30)) a[this->random_() % n] = tiny;
  this->check_sum(a, 1);
  this->check_dot(a, {a.rbegin(), a.rend()}, 1, 0);
}

TYPED_TEST(Exact, AnyRangeOfExponents) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const int low = trial % 4 == 0 ? this->kLowest : this->between(this->kLowest, this->kHighest);
    const int high = std::min(low + (1 << this->between(0, 12)), this->kHighest);
    const size_t n = this->between(1, 1500);
    this->check_sum(this->spread(n, low, high));
    // Half the trials centre the products on 1, since most others overflow or vanish.
    const bool mirrored = trial % 2 == 1;
    const int b_low = mirrored ? std::min(-high, this->kHighest) : low;
    const int b_high = mirrored ? std::min(-low, this->kHighest) : high;
    this->check_dot(this->spread(n, low, high), this->spread(n, b_low, b_high));
  }
}

TYPED_TEST(Exact, HeavyCancellation) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const int small = this->between(this->kLowest, 0);
    const size_t survivors = trial % 4;
    this->check_among_cancelling_pairs(this->spread(survivors, small, small + 40), this->spread(survivors, -20, 20),
                                       small, this->kHighest);
  }
}

// A value, half a unit in the last place of the result's type, and perhaps a far smaller term that breaks the tie.
TYPED_TEST(Exact, TiesAndNearTies) {
  using Real = TypeParam;
  for (int trial = 0; trial < 90; ++trial) {
    SCOPED_TRACE(trial);
    const int precision = trial % 2 == 0 ? std::numeric_limits<Real>::digits : 53;
    const int exponent = this->between(this->kLowest + 60, this->kHighest);
    std::vector<Real> a = this->spread(1, exponent, exponent);
    a.push_back(this->either_sign(std::ldexp(Real{1}, exponent - precision)));
    if (trial % 3 != 0)
      a.push_back(this->either_sign(std::ldexp(Real{1}, this->between(this->kLowest, exponent - 56))));
    this->check_among_cancelling_pairs(a, std::vector<Real>(a.size(), 1), this->kLowest, this->kHighest);
  }
}

TYPED_TEST(Exact, SpecialValuesInAnyMix) {
  using Limits = std::numeric_limits<TypeParam>;
  const std::vector<TypeParam> specials = {0, Limits::denorm_min(), Limits::min(),      0.5,
                                           1, Limits::max(),        Limits::infinity(), Limits::quiet_NaN()};
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    const size_t n = this->between(1, 9);
    const int last = this->between(0, specials.size() - 1);
    const auto pick = [&](size_t) { return this->either_sign(specials[this->between(0, last)]); };
    const auto a = tabulate(n, pick);
    this->check_sum(a);
    this->check_dot(a, tabulate(n, pick));
  }
}

TYPED_TEST(Exact, EdgesOfTheRange) {
  using Real = TypeParam;
  using Limits = std::numeric_limits<Real>;
  const Real max = Limits::max(), tiny = Limits::denorm_min(), infinity = Limits::infinity();
  const Real half_unit = std::ldexp(Real{1}, this->kHighest - Limits::digits);
  this->check_sum({max, max, -max});
  this->check_sum({max, half_unit});
  this->check_sum({max, half_unit, -tiny});
  this->check_sum({-max, -max, -max, -max, infinity});
  this->check_sum({1, 2, 3, infinity, 5, 6, 7, -infinity});
  this->check_sum({Limits::min(), -tiny});
  this->check_dot(std::vector<Real>(5000, max), std::vector<Real>(5000, -max));
  this->check_dot({max, max, 1, 0}, {max, -max, 3, 0});
  this->check_dot({tiny}, {0.5});
  this->check_dot({tiny}, {1.5});
  this->check_dot({tiny, tiny}, {0.5, tiny});
  this->check_dot({tiny}, {-tiny});
  this->check_dot({1, 2, 3, infinity}, {1, 1, 1, 0});
}

TYPED_TEST(Exact, SignOfZero) {
  for (const size_t n : {1, 4, 5000}) {
    std::vector<TypeParam> zeros(n, -0.0);
    const std::vector<TypeParam> ones(n, 1);
    this->check_sum(zeros);
    this->check_dot(zeros, ones);
    this->check_dot(zeros, zeros);
    zeros[n / 2] = 0;
    this->check_sum(zeros);
    this->check_dot(zeros, ones);
  }
  this->check_sum({-1, 1, -0.0, -0.0});
}

using ExactFloat = Exact<float>;

TEST_F(ExactFloat, ADoubleResultHoldsWhatFallsBetweenTwoFloats) {
  const DeviceArray<float> a(tabulate(3072, [](size_t i) { return float(i); }));
  const DeviceArray<float> b(tabulate(3072, [](size_t i) { return float(2 * i); }));
  EXPECT_EQ(compute<double>(a, &b, 3072), 19317916672.0);
  EXPECT_EQ(compute<float>(a, &b, 3072), 19317915648.0F);
}

}  // namespace
}  // namespace warpwise::testing
