// The C calls for elementwise operations, integer sums, minima and maxima, scans and compaction.
#include <cmath>
#include <limits>

#include "support.hpp"
#include "warpwise/warpwise.h"

namespace warpwise::testing {
namespace {

// Arithmetic in this type wraps as the library's does.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

class Arrays : public KernelTest {
 protected:
  template <class T>
  void check_elementwise(auto add, auto add3, auto multiply, auto scale) {
    for (const Layout& layout : layouts_around({16 / sizeof(T), 4096 / sizeof(T), 12288 / sizeof(T)})) {
      SCOPED_TRACE(layout.describe());
      const size_t n = layout.n;
      const auto a = random_values<T>(n), b = random_values<T>(n), c = random_values<T>(n);
      const DeviceArray<T> x(a, layout.first_offset), y(b, layout.second_offset), z(c, layout.out_offset);
      const Output<T> out(n, layout.out_offset);
      check(add(x.get(), y.get(), out.get(), n, nullptr));
      ASSERT_TRUE(out.holds(tabulate(n, [&](size_t i) { return T(Wide<T>(a[i]) + b[i]); })));
      check(add3(x.get(), y.get(), z.get(), out.get(), n, nullptr));
      ASSERT_TRUE(out.holds(tabulate(n, [&](size_t i) { return T(Wide<T>(a[i]) + b[i] + c[i]); })));
      check(multiply(x.get(), y.get(), out.get(), n, nullptr));
      ASSERT_TRUE(out.holds(tabulate(n, [&](size_t i) { return T(Wide<T>(a[i]) * b[i]); })));
      check(scale(3, out.get(), out.get(), n, nullptr));
      ASSERT_TRUE(out.holds(tabulate(n, [&](size_t i) { return T(Wide<T>(a[i]) * b[i] * 3); })));
    }
  }

  template <class T>
  void check_saxpy(auto saxpy) {
    const T alpha = T{1} / 3;
    for (const Layout& layout : layouts_around({16 / sizeof(T), 4096 / sizeof(T)})) {
      const auto a = random_values<T>(layout.n), b = random_values<T>(layout.n);
      const DeviceArray<T> x(a, layout.first_offset), y(b, layout.out_offset);
      check(saxpy(alpha, x.get(), y.get(), layout.n, nullptr));
      ASSERT_EQ(y.download(), tabulate(layout.n, [&](size_t i) { return std::fma(alpha, a[i], b[i]); }))
          << layout.describe();
    }
  }

  template <class Result, class T>
  Result reduce(auto call, const std::vector<T>& values, size_t offset = 0) {
    const DeviceArray<T> x(values, offset);
    const DeviceArray<Result> result(1);
    check(call(x.get(), result.get(), values.size(), workspace_, nullptr));
    return result.value();
  }

  template <class T, class Total>
  void check_integer_reductions(auto sum, auto min, auto max,
                                const std::vector<Layout>& layouts = layouts_around({16 / sizeof(T),
                                                                                     8192 / sizeof(T)})) {
    for (const Layout& layout : layouts) {
      SCOPED_TRACE(layout.describe());
      const auto x = random_values<T>(layout.n);
      uint64_t total = 0;
      for (const T value : x) total += value;
      ASSERT_EQ(reduce<Total>(sum, x, layout.first_offset), Total(total));
      ASSERT_EQ(reduce<T>(min, x, layout.first_offset),
                x.empty() ? std::numeric_limits<T>::max() : std::ranges::min(x));
      ASSERT_EQ(reduce<T>(max, x, layout.first_offset),
                x.empty() ? std::numeric_limits<T>::min() : std::ranges::max(x));
    }
  }

  template <class T>
  void check_float_extremes(auto min, auto max) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    EXPECT_EQ(reduce<T>(min, std::vector<T>{}), kInfinity);
    EXPECT_EQ(reduce<T>(max, std::vector<T>{}), -kInfinity);
    for (const Layout& layout : layouts_around({8192 / sizeof(T)})) {
      if (layout.n < 2) continue;
      SCOPED_TRACE(layout.describe());
      const auto one_among = [&](T odd, T rest) {
        std::vector<T> x(layout.n, rest);
        x[random_() % x.size()] = odd;
        return x;
      };
      const size_t offset = layout.first_offset;
      EXPECT_EQ(reduce<T>(min, one_among(2, 3), offset), 2);
      EXPECT_EQ(reduce<T>(max, one_among(-2, -3), offset), -2);
      EXPECT_TRUE(std::signbit(reduce<T>(min, one_among(-0.0, 0.0), offset)));
      EXPECT_FALSE(std::signbit(reduce<T>(max, one_among(0.0, -0.0), offset)));
      EXPECT_TRUE(std::isnan(reduce<T>(min, one_among(NAN, -kInfinity), offset)));
      EXPECT_TRUE(std::isnan(reduce<T>(max, one_among(NAN, kInfinity), offset)));
    }
  }

  // Around a warp's row, a warp's rows, a tile and two tiles.
  template <class T>
  static std::vector<Layout> tile_layouts() {
    return layouts_around({512 / sizeof(T), 4096 / sizeof(T), 32768 / sizeof(T), 65536 / sizeof(T)});
  }

  template <class T>
  void check_scans(auto inclusive, auto exclusive, const std::vector<Layout>& layouts = tile_layouts<T>()) {
    for (const Layout& layout : layouts) {
      SCOPED_TRACE(layout.describe());
      const auto values = random_values<T>(layout.n);
      const DeviceArray<T> in(values, layout.first_offset);
      const Output<T> out(layout.n, layout.out_offset);
      Wide<T> total = 0;
      check(inclusive(in.get(), out.get(), layout.n, workspace_, nullptr));
      ASSERT_TRUE(out.holds(tabulate(layout.n, [&](size_t i) { return T(total += values[i]); })));

      total = 0;
      const auto expected = tabulate(layout.n, [&](size_t i) { return T(std::exchange(total, total + values[i])); });
      check(exclusive(in.get(), out.get(), layout.n, workspace_, nullptr));
      ASSERT_TRUE(out.holds(expected));
      check(exclusive(in.get(), in.get(), layout.n, workspace_, nullptr));
      ASSERT_EQ(in.download(), expected);
    }
  }

  template <class T>
  void check_compaction(auto compact, unsigned percent_kept, const std::vector<Layout>& layouts = tile_layouts<T>()) {
    for (const Layout& layout : layouts) {
      SCOPED_TRACE(layout.describe());
      const auto values = random_values<T>(layout.n);
      const auto flags =
          tabulate(layout.n, [&](size_t i) { return uint8_t(random_() % 100 < percent_kept ? i % 255 + 1 : 0); });
      std::vector<T> expected;
      for (size_t i = 0; i < layout.n; ++i) {
        if (flags[i] != 0) expected.push_back(values[i]);
      }
      const DeviceArray<T> in(values, layout.first_offset);
      const DeviceArray<uint8_t> device_flags(flags, layout.second_offset);
      const Output<T> out(expected.size(), layout.out_offset);
      const Output<size_t> kept(1);
      check(compact(in.get(), device_flags.get(), out.get(), kept.get(), layout.n, workspace_, nullptr));
      ASSERT_TRUE(kept.holds({expected.size()}));
      ASSERT_TRUE(out.holds(expected));
    }
  }
};

TEST_F(Arrays, Elementwise) {
  check_elementwise<float>(warpwise_add_f32, warpwise_add3_f32, warpwise_multiply_f32, warpwise_scale_f32);
  check_elementwise<double>(warpwise_add_f64, warpwise_add3_f64, warpwise_multiply_f64, warpwise_scale_f64);
  check_elementwise<int32_t>(warpwise_add_i32, warpwise_add3_i32, warpwise_multiply_i32, warpwise_scale_i32);
  check_elementwise<int64_t>(warpwise_add_i64, warpwise_add3_i64, warpwise_multiply_i64, warpwise_scale_i64);
}

TEST_F(Arrays, SaxpyRoundsOnce) {
  check_saxpy<float>(warpwise_saxpy_f32);
  check_saxpy<double>(warpwise_saxpy_f64);
}

TEST_F(Arrays, IntegerReductions) {
  check_integer_reductions<int32_t, int64_t>(warpwise_sum_i32, warpwise_min_i32, warpwise_max_i32);
  check_integer_reductions<uint32_t, uint64_t>(warpwise_sum_u32, warpwise_min_u32, warpwise_max_u32);
  check_integer_reductions<int64_t, int64_t>(warpwise_sum_i64, warpwise_min_i64, warpwise_max_i64);
  check_integer_reductions<uint64_t, uint64_t>(warpwise_sum_u64, warpwise_min_u64, warpwise_max_u64);
}

TEST_F(Arrays, ReductionsOfEnoughForWholeBatches) {
  check_integer_reductions<int64_t, int64_t>(warpwise_sum_i64, warpwise_min_i64, warpwise_max_i64,
                                             {{1'100'003, 1, 0, 0}});
}

TEST_F(Arrays, FloatMinimaAndMaxima) {
  check_float_extremes<float>(warpwise_min_f32, warpwise_max_f32);
  check_float_extremes<double>(warpwise_min_f64, warpwise_max_f64);
}

TEST_F(Arrays, Scans) {
  check_scans<float>(warpwise_inclusive_scan_f32, warpwise_exclusive_scan_f32);
  check_scans<double>(warpwise_inclusive_scan_f64, warpwise_exclusive_scan_f64);
  check_scans<int32_t>(warpwise_inclusive_scan_i32, warpwise_exclusive_scan_i32);
  check_scans<int64_t>(warpwise_inclusive_scan_i64, warpwise_exclusive_scan_i64);
}

TEST_F(Arrays, Compaction) {
  check_compaction<float>(warpwise_compact_flagged_f32, 50);
  check_compaction<double>(warpwise_compact_flagged_f64, 3);
  check_compaction<int32_t>(warpwise_compact_flagged_i32, 100);
  check_compaction<int64_t>(warpwise_compact_flagged_i64, 0);
  check_compaction<int64_t>(warpwise_compact_flagged_i64, 50);
}

TEST_F(Arrays, MoreTilesThanOneLookBackReads) {
  const std::vector<Layout> layouts = {{70 * 4096 + 5, 1, 2, 1}};
  check_scans<int64_t>(warpwise_inclusive_scan_i64, warpwise_exclusive_scan_i64, layouts);
  check_compaction<int64_t>(warpwise_compact_flagged_i64, 50, layouts);
}

TEST_F(Arrays, LongEnoughToPrefetch) {
  check_compaction<int64_t>(warpwise_compact_flagged_i64, 50, {{(4 << 20) / 8 + 2 * 4096, 1, 0, 0}});
}

}  // namespace
}  // namespace warpwise::testing
