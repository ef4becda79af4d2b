// The search's choices and statistics, on models of time and noise.
#include "gpu/search/search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "gpu/search/candidates.hpp"
#include "gpu/search/statistics.hpp"
#include "simulated_gpu.hpp"

namespace warpwise::gpu {
namespace {

using device::Dim3;
using report::Tuning;

constexpr uint32_t kElements = 1 << 26;

Shape covering(uint32_t threads) { return {{kElements / threads}, {threads}}; }

// A guarded kernel with one thread for each element. It is bound by memory or by the rate at which blocks start.
class ModelBench : public Bench {
 public:
  ModelBench(Shape original, unsigned seed) : original_(original), random_(seed) {}

  Shape original() const override { return original_; }
  ShapeLimits limits() const override { return small_gpu(); }
  double clock_ratio() override { return clock; }

  Trial verify(const Shape& shape) override {
    if (threads_along(shape, &Dim3::x) < kElements) return {Verdict::kDiffers};
    if (shape.block.x == flaky_block && ++flaky_runs_ > 1) return {Verdict::kDiffers};
    return time(shape);
  }

  Trial time(const Shape& shape) override {
    const double spike = std::bernoulli_distribution(0.03)(random_) ? 2 : 1;
    const double ns = scale * true_ns(shape) * spike * std::normal_distribution(1.0, noise)(random_);
    spent_ns += ns;
    return {Verdict::kSame, ns};
  }

  double true_ns(const Shape& shape) const {
    return std::max(350e3 * (1 + penalty * std::abs(std::log2(shape.block.x / 128.0))), 0.6 * shape.grid.x);
  }

  double noise = 0.01, penalty = 0.04, scale = 1, clock = 1;
  uint32_t flaky_block = 0;
  double spent_ns = 0;

 private:
  Shape original_;
  std::mt19937 random_;
  int flaky_runs_ = 0;
};

Tuning search_quietly(Bench& bench, double budget_seconds = 10) {
  return search(bench, budget_seconds, [](double) {});
}

TEST(Search, FindsTheBestThroughNoise) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    ModelBench bench(covering(8), seed);
    const Tuning tuning = search_quietly(bench);
    EXPECT_EQ(tuning.advised().shape, covering(128)) << "seed " << seed;
    EXPECT_NEAR(tuning.speedup(), 14.4, 0.3);
  }
}

TEST(Search, AdvisesNothingAmongEquallyFastShapesHoweverNoisy) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    ModelBench bench(covering(256), seed);
    bench.penalty = 0;
    bench.noise = 0.01 * seed + 0.001;
    EXPECT_EQ(search_quietly(bench).best, 0) << "seed " << seed;
  }
}

TEST(Search, DropsSlowShapesEarlyButReportsTheirTimes) {
  ModelBench bench(covering(256), 1);
  const Tuning tuning = search_quietly(bench);
  const auto slowest = std::ranges::find(tuning.shapes, covering(2), &report::TriedShape::shape);
  ASSERT_NE(slowest, tuning.shapes.end());
  EXPECT_NEAR(slowest->timing.median_ns, 20.1e6, 0.5e6);
  EXPECT_LT(slowest->timing.samples, tuning.advised().timing.samples / 2);
}

TEST(Search, AWinnerThatWasRightOnlyOnceIsNotAdvised) {
  ModelBench bench(covering(8), 1);
  bench.flaky_block = 128;
  EXPECT_EQ(search_quietly(bench).advised().shape.block.x, 160);
}

TEST(Search, ALongKernelTriesTheLikeliestShapesWithinTheBudget) {
  ModelBench bench(covering(32), 1);
  bench.scale = 1000;
  const Tuning tuning = search_quietly(bench, 3);
  EXPECT_TRUE(tuning.out_of_time);
  EXPECT_GT(tuning.speedup(), 3);
  EXPECT_LT(bench.spent_ns, 20e9);
}

TEST(Search, WarnsOfThrottling) {
  ModelBench bench(covering(256), 1);
  EXPECT_FALSE(search_quietly(bench).throttled_to);
  bench.clock = 0.6;
  EXPECT_EQ(search_quietly(bench).throttled_to, 0.6);
}

TEST(Candidates, StayWithinLimitsAndCoverTheOriginalThreads) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  const auto up_to = [&](uint32_t most) { return std::uniform_int_distribution<uint32_t>(1, most)(random); };
  for (int round = 0; round < 100; ++round) {
    const bool solid = round % 4 == 0;
    const Shape original{
        {up_to(100000), up_to(60000), solid ? up_to(9) : 1}, {up_to(32), up_to(4), solid ? up_to(4) : 1}, up_to(30000)};
    ShapeLimits limits = small_gpu();
    limits.threads_per_block = 512;
    for (const auto& [shape, rule] : candidates_for(original, {.guarded{&Dim3::x}}, limits)) {
      EXPECT_LE(shape.block.volume(), 512);
      EXPECT_LE(shape.grid.y, 65535);
      EXPECT_LE(shape.shared_bytes, limits.shared_bytes);
      EXPECT_GE(shape.shared_bytes, original.shared_bytes);
      EXPECT_GE(shape.shared_bytes * original.block.volume(), original.shared_bytes * shape.block.volume());
      EXPECT_LT(threads_along(shape, &Dim3::x) - threads_along(original, &Dim3::x), shape.block.x);
      EXPECT_EQ(threads_along(shape, &Dim3::y), threads_along(original, &Dim3::y));
      EXPECT_EQ(threads_along(shape, &Dim3::z), threads_along(original, &Dim3::z));
    }
  }
}

TEST(Statistics, AnOutlierMovesNeitherMedianNorSpread) {
  const report::Timing timing = summarize({1e9, 30, 10, 40, 20});
  EXPECT_EQ(timing.median_ns, 30);
  EXPECT_EQ(timing.spread_ns, 20);
  EXPECT_EQ(summarize({10, 20}).median_ns, 15);
}

TEST(Statistics, AGainMustBeatTheNoiseAndBeWorthAnEdit) {
  EXPECT_TRUE(clearly_faster({95e3, 1e3, 20}, {100e3, 1e3, 20}));
  EXPECT_FALSE(clearly_faster({95e3, 10e3, 20}, {100e3, 10e3, 20}));
  EXPECT_FALSE(clearly_faster({99e3, 0, 100}, {100e3, 0, 100}));
  EXPECT_FALSE(clearly_faster({2900, 0, 100}, {3000, 0, 100}));
}

}  // namespace
}  // namespace warpwise::gpu
