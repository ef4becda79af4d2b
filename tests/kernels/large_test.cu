// Arrays of more than 2^31 elements, made and checked on the device. They need a GPU with 20 GB free.
#include <cmath>

#include "support.hpp"
#include "warpwise/warpwise.cuh"

namespace warpwise::testing {
namespace {

constexpr size_t kWidth = 65536 + 4;
constexpr size_t kHeight = 32768 + 3;
constexpr size_t kN = kWidth * kHeight;
static_assert(kN > size_t{1} << 31 && kN % 4 == 0);

template <class T, class Value>
__global__ void fill_kernel(T* array, Value value) {
  for (const auto i : grid_stride(kN)) array[i] = value(i);
}

template <class T, class Value>
__global__ void count_wrong_kernel(const T* array, size_t n, Value value, unsigned long long* wrong) {
  for (const auto i : grid_stride(n)) {
    if (array[i] != static_cast<T>(value(i))) atomicAdd(wrong, 1);
  }
}

template <class T, class Value>
void fill(T* array, Value value) {
  fill_kernel<<<4096, 256>>>(array, value);
}

template <class T, class Value>
size_t count_wrong(const T* array, size_t n, Value value) {
  const DeviceArray<unsigned long long> wrong(std::vector<unsigned long long>{0});
  count_wrong_kernel<<<4096, 256>>>(array, n, value, wrong.get());
  return wrong.value();
}

void check_integers(warpwise_workspace* workspace) {
  const DeviceArray<int32_t> x(kN, 1), y(kN, 1);
  fill(x.get(), [] __device__(size_t i) { return i; });
  check(warpwise_add3_i32(x.get(), x.get(), x.get(), y.get(), kN, nullptr));
  EXPECT_EQ(count_wrong(y.get(), kN, [] __device__(size_t i) { return 3 * i; }), 0U);

  check(warpwise_exclusive_scan_i32(x.get(), y.get(), kN, workspace, nullptr));
  EXPECT_EQ(count_wrong(y.get(), kN, [] __device__(size_t i) { return i * (i - 1) / 2; }), 0U);

  const DeviceArray<uint64_t> total(1);
  const DeviceArray<uint32_t> greatest(1);
  check(warpwise_sum_u32(reinterpret_cast<uint32_t*>(x.get()), total.get(), kN, workspace, nullptr));
  check(warpwise_max_u32(reinterpret_cast<uint32_t*>(x.get()), greatest.get(), kN, workspace, nullptr));
  EXPECT_EQ(total.value(), kN * (kN - 1) / 2);
  EXPECT_EQ(greatest.value(), kN - 1);

  // Drops so few that the count passes 2^31 too.
  constexpr size_t kPeriod = 100000;
  const DeviceArray<uint8_t> flags(kN);
  const DeviceArray<size_t> kept(1);
  fill(flags.get(), [] __device__(size_t i) { return i % kPeriod != kPeriod - 1; });
  check(warpwise_compact_flagged_i32(x.get(), flags.get(), y.get(), kept.get(), kN, workspace, nullptr));
  ASSERT_EQ(kept.value(), kN - kN / kPeriod);
  EXPECT_EQ(count_wrong(y.get(), kept.value(), [] __device__(size_t i) { return i + i / (kPeriod - 1); }), 0U);
}

// Full significands fill the accumulator's words fastest, and the tiny terms between them defeat the shortcut.
void check_exact(warpwise_workspace* workspace) {
  constexpr unsigned kFull = (1 << 24) - 1;
  const DeviceArray<float> x(kN);
  const DeviceArray<double> result(1);
  fill(x.get(), [] __device__(size_t i) { return i % 4 != 0 ? float(kFull) : i % 8 == 0 ? 0x1p-100F : -0x1p-100F; });
  const size_t count = kN / 4 * 3;
  // The tiny terms' total only breaks ties, and only upwards; a half does the same to integers this large.
  const auto rounded = [](unsigned __int128 whole, bool above) { return static_cast<double>(2 * whole + above) / 2; };
  check(sum(x.get(), result.get(), kN, workspace));
  EXPECT_EQ(result.value(), rounded(count * kFull, kN % 8 != 0));
  check(dot(x.get(), x.get(), result.get(), kN, workspace));
  EXPECT_EQ(result.value(), rounded(static_cast<unsigned __int128>(count * kFull) * kFull, true));
}

// Equal terms at the top of a bin of exponents do the same for doubles, which have the least room.
void check_exact_doubles(warpwise_workspace* workspace) {
  constexpr double kTerm = 2 - 0x1p-52;
  const DeviceArray<double> x(kN), sums(kWidth);
  fill(x.get(), [] __device__(size_t) { return kTerm; });
  const auto count_other_than = [&](size_t n, double expected) {
    const std::vector<double> all = sums.download();
    return n - std::count(all.begin(), all.begin() + n, expected);
  };
  check(sum_columns(x.get(), kWidth * 8, sums.get(), kWidth, kHeight, workspace));
  EXPECT_EQ(count_other_than(kWidth, kHeight * kTerm), 0U);
  check(sum_rows(x.get(), kWidth * 8, sums.get(), kWidth, kHeight, workspace));
  EXPECT_EQ(count_other_than(kHeight, kWidth * kTerm), 0U);
  check(sum_columns(x.get(), 4 * 8, sums.get(), 4, kN / 4, workspace));
  constexpr size_t kTermsEach = kN / 4;
  EXPECT_EQ(count_other_than(4, kTermsEach * kTerm), 0U);
  check(sum_columns(x.get(), 2500 * 8, sums.get(), 2500, 100000, workspace));  // More than the workspace can split.
  EXPECT_EQ(count_other_than(2500, 100000 * kTerm), 0U);
  check(sum(x.get(), sums.get(), kN, workspace));
  EXPECT_EQ(count_other_than(1, kN * kTerm), 0U);
  check(dot(x.get(), x.get(), sums.get(), kN, workspace));
  EXPECT_EQ(count_other_than(1, kN * (4 - 0x1p-50)), 0U);  // The square's last bit is too small to matter.
}

void check_convolution() {
  const DeviceArray<float> in(kN), out(kN);
  const float shift_down[9] = {0, 0, 0, 0, 0, 0, 0, 1, 0};
  fill(in.get(), [] __device__(size_t i) { return i % 1000003; });
  check(convolve(in.get(), kWidth * 4, out.get(), kWidth * 4, kWidth, kHeight, shift_down, 1, WARPWISE_BORDER_ZERO));
  EXPECT_EQ(count_wrong(out.get(), kN, [] __device__(size_t i) { return i < kWidth ? 0 : (i - kWidth) % 1000003; }),
            0U);
}

class Large : public KernelTest {
 protected:
  void SetUp() override {
    size_t free_bytes = 0, total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (free_bytes < 20'000'000'000) GTEST_SKIP() << "needs 20 GB of device memory";
  }
};

TEST_F(Large, IntegerOperations) { check_integers(workspace_); }
TEST_F(Large, ExactSumAndDot) { check_exact(workspace_); }
TEST_F(Large, ExactDoubles) { check_exact_doubles(workspace_); }
TEST_F(Large, Convolution) { check_convolution(); }

}  // namespace
}  // namespace warpwise::testing
