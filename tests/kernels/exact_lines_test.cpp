// Exact sums of rows and columns, and of half and bfloat16 numbers, against MPFR.
#include "exact_support.hpp"
#include "warpwise/warpwise.hpp"

namespace warpwise::testing {
namespace {

struct Matrix {
  size_t width;
  size_t height;
  size_t padding;

  size_t row() const { return width + padding; }
  size_t size() const { return width == 0 || height == 0 ? 0 : (height - 1) * row() + width; }
};

// Empty, tiny, just past a group of lines, with long lines for several warps, and with few enough to be split.
const std::vector<Matrix> kMatrices = {{0, 3, 0},   {3, 0, 0},    {1, 1, 0},     {5, 33, 2},    {33, 5, 0},
                                       {70, 67, 1}, {600, 18, 0}, {70001, 1, 0}, {3, 17000, 0}, {4, 16000, 0}};

// `values` are the numbers that `in` holds, and `Out` is the type of the sums.
template <class Out, class In, class Real>
void check_lines(const In* in, size_t element_bytes, const std::vector<Real>& values, const Matrix& matrix,
                 warpwise_workspace* workspace) {
  SCOPED_TRACE(std::to_string(matrix.width) + " x " + std::to_string(matrix.height));
  const auto true_sums = [&](size_t count, size_t length, size_t spacing, size_t step) {
    return tabulate(count, [&](size_t line) {
      const Out sum =
          TrueSum(tabulate(length, [&](size_t i) { return values[line * spacing + i * step]; })).template as<Out>();
      return std::isnan(sum) ? std::numeric_limits<Out>::quiet_NaN() : sum;
    });
  };
  const size_t pitch = matrix.row() * element_bytes;
  const Output<Out> rows(matrix.height, 1), columns(matrix.width, 1);
  check(sum_rows(in, pitch, rows.get(), matrix.width, matrix.height, workspace));
  check(sum_columns(in, pitch, columns.get(), matrix.width, matrix.height, workspace));
  EXPECT_TRUE(rows.holds(true_sums(matrix.height, matrix.width, matrix.row(), 1)));
  EXPECT_TRUE(columns.holds(true_sums(matrix.width, matrix.height, 1, matrix.row())));
}

template <class Real>
class Lines : public ExactTest<Real> {
 protected:
  void check_matrix(const std::vector<Real>& values, const Matrix& matrix, size_t offset = 1) {
    const DeviceArray<Real> in(values, offset);
    check_lines<Real>(in.get(), sizeof(Real), values, matrix, this->workspace_);
    if (sizeof(Real) == 4 && values.size() < 1000) check_lines<double>(in.get(), 4, values, matrix, this->workspace_);
  }
};

TYPED_TEST_SUITE(Lines, Reals);

TYPED_TEST(Lines, EveryKindOfShape) {
  for (const Matrix& matrix : kMatrices) this->check_matrix(this->mixture(matrix.size(), 0), matrix);
}

TYPED_TEST(Lines, RandomShapesAndValues) {
  for (int trial = 0; trial < 30; ++trial) {
    SCOPED_TRACE(trial);
    const auto side = [&] { return size_t(this->between(1, 1 << this->between(1, 7))); };
    const Matrix matrix{side(), side(), size_t(trial % 3)};
    this->check_matrix(this->mixture(matrix.size(), trial % 2 * 30), matrix, trial % 4);
  }
}

// Short lines whose terms are close in size are summed without digits. One odd value sends its group back to them.
TYPED_TEST(Lines, ShortLinesOfOrdinaryValues) {
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    const Matrix matrix{size_t{1} << trial % 8, size_t(this->between(1, 40)), size_t(trial % 3 == 0)};
    const int high = trial < 3 ? this->kHighest : this->between(this->kLowest + 9, this->kHighest);
    auto values = this->spread(matrix.size(), high - 9, high);
    if (trial % 2 == 1) values[this->random_() % values.size()] = this->mixture(1, 300)[0];
    this->check_matrix(values, matrix, 0);
  }
}

TYPED_TEST(Lines, SignOfZero) {
  const Matrix matrix{40, 3, 0};
  std::vector<TypeParam> zeros(matrix.size(), -0.0);
  zeros[45] = 0;
  this->check_matrix(zeros, matrix);
}

TYPED_TEST(Lines, SplitLinesShareAWorkspaceWithScans) {
  const std::vector<int32_t> ones(20000, 1);
  const DeviceArray<int32_t> in(ones), out(ones.size());
  const Matrix matrix{17, 4200, 0};
  for (int round = 0; round < 2; ++round) {
    check(warpwise_exclusive_scan_i32(in.get(), out.get(), ones.size(), this->workspace_, nullptr));
    EXPECT_EQ(out.download(), tabulate(ones.size(), [](size_t i) { return int32_t(i); }));
    if (round == 0) this->check_matrix(this->mixture(matrix.size(), 0), matrix);
  }
}

TYPED_TEST(Lines, RefuseBadArguments) {
  constexpr size_t kBytes = sizeof(TypeParam);
  const DeviceArray<TypeParam> memory(100);
  TypeParam *const in = memory.get(), *const out = in + 50, *const null = nullptr;
  const std::vector<cudaError_t> statuses = {
      sum_rows(in, 4 * kBytes, out, 5, 5, this->workspace_),
      sum_rows(in, 5 * kBytes + 1, out, 5, 5, this->workspace_),
      sum_rows(null, 5 * kBytes, out, 5, 5, this->workspace_),
      sum_rows(in, 5 * kBytes, in + 24, 5, 5, this->workspace_),
      sum_columns(in, 5 * kBytes, null, 5, 5, this->workspace_),
      sum_columns(in, 5 * kBytes, out, 5, -1, this->workspace_),
      sum_columns(in, kBytes << 32, out, 5, (size_t{1} << 32) + 1, this->workspace_),
      sum_columns(in, 5 * kBytes, out, 5, 5, nullptr),
  };
  EXPECT_EQ(statuses, std::vector(statuses.size(), cudaErrorInvalidValue));
}

struct Half {
  using Device = __half;
  static constexpr int kFractionBits = 10;
};

struct Bfloat16 {
  using Device = __nv_bfloat16;
  static constexpr int kFractionBits = 7;
};

template <class Format>
class Narrow : public ExactTest<float> {
 protected:
  static constexpr int kFractionBits = Format::kFractionBits;
  static constexpr int kSpecialField = 0x7FFF >> kFractionBits;

  static float value_of(uint16_t bits) {
    const int field = (bits & 0x7FFF) >> kFractionBits, fraction = bits % (1 << kFractionBits);
    const int significand = field > 0 ? fraction + (1 << kFractionBits) : fraction;
    float magnitude = std::ldexp(float(significand), std::max(field, 1) - kSpecialField / 2 - kFractionBits);
    if (field == kSpecialField) magnitude = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
    return bits >= 0x8000 ? -magnitude : magnitude;
  }

  struct Array {
    Values values;
    DeviceArray<uint16_t> bits;

    const typename Format::Device* get() const { return reinterpret_cast<const Format::Device*>(bits.get()); }
  };

  // Magnitudes whose bits lie from `low` to `high`, with either sign.
  Array draw(size_t n, int low, int high, size_t offset) {
    const auto bits = tabulate(n, [&](size_t) { return uint16_t(between(low, high) | between(0, 1) << 15); });
    return {tabulate(n, [&](size_t i) { return value_of(bits[i]); }), DeviceArray<uint16_t>(bits, offset)};
  }

  void check_sum_and_dot(const Array& a, const Array& b) {
    const DeviceArray<float> result(1);
    check(sum(a.get(), result.get(), a.values.size(), workspace_));
    expect_same(result.value(), TrueSum(a.values).as_float());
    check(dot(a.get(), b.get(), result.get(), a.values.size(), workspace_));
    expect_same(result.value(), TrueSum(a.values, b.values).as_float());
  }

  static constexpr int kLargest = (kSpecialField << kFractionBits) - 1;
  static constexpr int kOne = kSpecialField / 2 << kFractionBits;
};

using NarrowFormats = ::testing::Types<Half, Bfloat16>;
TYPED_TEST_SUITE(Narrow, NarrowFormats);

TYPED_TEST(Narrow, EveryLengthAndAlignment) {
  for (const Layout& layout : layouts_around({8, 64, 4096})) {
    SCOPED_TRACE(layout.describe());
    this->check_sum_and_dot(this->draw(layout.n, this->kOne - 2000, this->kOne, layout.first_offset),
                            this->draw(layout.n, this->kOne - 2000, this->kOne, layout.second_offset));
  }
}

TYPED_TEST(Narrow, AnyRangeOfExponents) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const int low = trial % 3 == 0 ? 0 : this->between(0, this->kLargest);
    const int high = std::min(low + (1 << this->between(0, 15)) - 1, this->kLargest);
    const size_t n = this->between(1, 1 << this->between(1, 11));
    this->check_sum_and_dot(this->draw(n, low, high, 0), this->draw(n, 0, this->between(0, this->kLargest), 1));
  }
}

TYPED_TEST(Narrow, InfinitiesAndNans) {
  for (int trial = 0; trial < 30; ++trial) {
    SCOPED_TRACE(trial);
    const size_t n = this->between(1, 20);
    this->check_sum_and_dot(this->draw(n, this->kLargest - 8, this->kLargest + 1 + trial % 2, 0),
                            this->draw(n, 0, 9, 0));
  }
}

// On an H100, this many give every block a whole batch.
TYPED_TEST(Narrow, EnoughForWholeBatches) {
  const size_t n = 265 * 16384 + 3001;
  const auto a = this->draw(n, this->kOne - 3500, this->kOne, 1);
  this->check_sum_and_dot(a, a);
}

TYPED_TEST(Narrow, RowsAndColumns) {
  for (const Matrix& matrix : kMatrices) {
    const auto in = this->draw(matrix.size(), this->between(0, this->kOne), this->kOne + 1000, 1);
    check_lines<float>(in.get(), 2, in.values, matrix, this->workspace_);
  }
}

}  // namespace
}  // namespace warpwise::testing
