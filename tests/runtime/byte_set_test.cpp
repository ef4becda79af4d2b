#include "checks/host/byte_set.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace warpwise::checks::host {
namespace {

constexpr uint64_t kUniverse = 70000;

// A set beside the plainest model of it.
struct Pair {
  ByteSet set;
  std::vector<char> model = std::vector<char>(kUniverse);

  explicit Pair(std::mt19937& random) {
    for (unsigned count = random() % 40; count > 0; --count) {
      const uint64_t begin = random() % kUniverse, length = 1 + random() % (random() % 8 == 0 ? 5000 : 130);
      const uint64_t end = std::min(begin + length, kUniverse);
      set.add(begin, end);
      std::fill_n(&model[begin], end - begin, 1);
    }
    if (random() % 2 == 0) set.compact();
  }

  void expect_same_members(std::mt19937& random) const {
    for (int probe = 0; probe < 100; ++probe) {
      const uint64_t begin = random() % kUniverse, end = std::min(begin + 1 + random() % 3000, kUniverse);
      const uint64_t first = std::find(model.data() + begin, model.data() + end, 1) - model.data();
      ASSERT_EQ(set.first_in(begin, end).value_or(end), first);
    }
  }
};

TEST(ByteSet, AgreesWithABitForEveryByte) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Pair a(random);
    const Pair b(random);
    a.expect_same_members(random);

    const auto common = a.set.any_in_common(b.set);
    bool meet = false;
    for (uint64_t at = 0; at < kUniverse; ++at) meet |= (a.model[at] & b.model[at]) != 0;
    ASSERT_EQ(common.has_value(), meet);
    ASSERT_TRUE(!common || (a.model[*common] & b.model[*common]) != 0);

    a.set.add(b.set);
    std::ranges::transform(a.model, b.model, a.model.begin(), std::bit_or<char>());
    a.expect_same_members(random);
  }
}

TEST(ByteSet, InterleavedBytesHaveNothingInCommon) {
  ByteSet even, odd;
  for (uint64_t at = 0; at < kUniverse; ++at) (at % 2 == 0 ? even : odd).add(at, at + 1);
  even.compact();
  EXPECT_FALSE(even.any_in_common(odd));
  odd.add(40000, 40001);
  EXPECT_EQ(even.any_in_common(odd), 40000);
}

TEST(ByteSet, ACopyChangesAlone) {
  ByteSet even;
  for (uint64_t at = 0; at < kUniverse; at += 2) even.add(at, at + 1);
  even.compact();
  ByteSet copy = even;
  EXPECT_TRUE(copy.same_as(even));
  copy.add(7, 8);
  EXPECT_FALSE(copy.same_as(even));
  EXPECT_EQ(copy.first_in(7, 20), 7);
  EXPECT_EQ(copy.first_in(9, 20), 10);
  EXPECT_EQ(even.first_in(7, 20), 8);
}

}  // namespace
}  // namespace warpwise::checks::host
