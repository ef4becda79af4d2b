// The shortcuts in vectors must give the bits that the plain definitions give, on every path of this processor.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "engine/isa/tensor_core.hpp"
#include "harness.hpp"

namespace warpwise::engine::test {
namespace {

std::vector<VectorPath> paths() {
  std::vector<VectorPath> all = {VectorPath::kPortable, VectorPath::kAvx2, VectorPath::kAvx512};
  all.resize(static_cast<size_t>(best_vector_path()) + 1);
  return all;
}

// The portable path calls the C library for every lane.
TEST(Shortcuts, ApproximateFunctionsEqualTheLibrarys) {
  constexpr uint32_t kBlocks = 512;
  std::mt19937 random(1);
  std::vector<float> groups(4 * 256 * kBlocks);
  for (size_t at = 0; at < groups.size(); at += 4) {
    const float any = std::bit_cast<float>(static_cast<uint32_t>(random()));
    const float near = std::uniform_real_distribution<float>(-160, 160)(random);
    const float choices[] = {any, near, near / 64, std::round(near) * 0.78539816F, std::round(near / 8) * 0.0F};
    groups[at] = choices[random() % std::size(choices)];
  }
  std::vector<std::vector<uint32_t>> results;
  for (const VectorPath path : paths()) {
    MachineOptions options = Harness::default_options();
    options.vector_path = path;
    Harness harness("approximate.ptx", options);
    const Allocation& buffer = harness.upload(groups);
    harness.run("approximate", {.grid = {kBlocks, 1, 1}, .block = {256, 1, 1}}, {buffer.address});
    results.push_back(download<uint32_t>(buffer));
    EXPECT_TRUE(results.back() == results.front());
  }
  EXPECT_EQ(std::bit_cast<float>(results[0][3]), std::exp2(groups[0]));
}

// One result of a pass with bf16 factors, by the rule in tensor_core.hpp.
float plain_pass(const float* a, const float* b, float addend, unsigned n, unsigned k) {
  const auto exponent = [](float value) { return value == 0 ? -1000 : std::max(std::ilogb(value), -126); };
  int largest = exponent(addend);
  for (unsigned at = 0; at < k; ++at) largest = std::max(largest, exponent(a[at]) + exponent(b[at * n]));
  const auto cut = [&](double term) { return std::trunc(std::ldexp(term, 25 - largest)); };
  double total = cut(addend);
  for (unsigned at = 0; at < k; ++at) total += cut(double{a[at]} * b[at * n]);
  const double sum = std::ldexp(total, largest - 25);
  if (std::abs(sum) >= 0x1p128) return std::copysign(HUGE_VALF, static_cast<float>(total));
  return static_cast<float>(to_double(FloatFormat::kF32, round_double(FloatFormat::kF32, sum, {Rounding::kZero}))) +
         0.0F;
}

TEST(Shortcuts, ATensorPassFollowsItsRuleAtEverySize) {
  constexpr unsigned kSide = 16, kCells = kSide * kSide;
  std::mt19937 random(2);
  for (int exponent = -80; exponent <= 70; ++exponent) {
    // Every third tile has sums that only just fit in 32 bits.
    const bool crowded = exponent % 3 == 0;
    const auto draw = [&](int around) {
      std::vector<float> tile(kCells, std::ldexp(255.0F, around - 7));
      for (float& cell : tile) {
        if (!crowded)
          cell = std::ldexp(static_cast<float>(random() % 511) - 255, around - 7 - static_cast<int>(random() % 12));
      }
      return tile;
    };
    const std::vector<float> a = draw(exponent), b = draw(exponent), c = draw(std::min(2 * exponent, 127));
    std::vector<float> expected(kCells);
    for (unsigned at = 0; at < kCells; ++at)
      expected[at] = plain_pass(&a[at / kSide * kSide], &b[at % kSide], c[at], kSide, kSide);
    for (const VectorPath path : paths()) {
      std::vector<float> sums = c;
      accumulate_pass(path, {a.data(), b.data(), sums.data(), kSide, kSide, kSide}, {FloatFormat::kBf16});
      ASSERT_EQ(sums, expected) << "near 2^" << exponent;
    }
  }
}

}  // namespace
}  // namespace warpwise::engine::test
