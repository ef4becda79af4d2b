#include <gtest/gtest.h>

#include "harness.hpp"

namespace warpwise::engine::test {
namespace {

Facts facts_at(size_t instruction) { return Harness("decode.ptx").kernel("facts").sites[instruction].facts; }

TEST(Facts, OfAVectorLoad) {
  const Facts load = facts_at(0);
  EXPECT_EQ(load.operation, Operation::kLoad);
  EXPECT_EQ(load.type, ptx::parse_type("f32"));
  EXPECT_EQ(load.elements, 2);
  EXPECT_TRUE(load.has(Modifier::kGlobal) && load.has(Modifier::kReadOnlyPath));
  EXPECT_FALSE(load.has(Modifier::kShared));
  EXPECT_EQ(load.inputs.size(), 1);
  EXPECT_EQ(load.outputs.size(), 2);
}

TEST(Facts, AStoreReadsItsGuardItsAddressAndItsValue) {
  const Facts store = facts_at(1);
  EXPECT_TRUE(store.has(Modifier::kShared));
  EXPECT_TRUE(store.outputs.empty());
  ASSERT_EQ(store.inputs.size(), 3);
  EXPECT_EQ(store.inputs[2], facts_at(0).outputs[1]);
}

TEST(Facts, AConversionHasTwoTypes) {
  const Facts conversion = facts_at(2);
  EXPECT_EQ(conversion.type, ptx::parse_type("f32"));
  EXPECT_EQ(conversion.result_type, ptx::parse_type("s32"));
  EXPECT_TRUE(conversion.has(Modifier::kRoundToInteger));
}

TEST(Facts, ABarrierHasAnOutputOnlyIfItReduces) {
  EXPECT_EQ(facts_at(3).inputs, facts_at(2).outputs);
  EXPECT_TRUE(facts_at(3).outputs.empty());
  EXPECT_EQ(facts_at(4).outputs.size(), 1);
}

TEST(Facts, AMatrixProductHasItsSize) {
  const auto [m, n, k] = facts_at(5).matrix;
  EXPECT_EQ((std::vector<int>{m, n, k}), (std::vector{16, 8, 8}));
}

TEST(Decoding, AnUnknownInstructionIsRefusedOnlyWhenReached) {
  Harness harness("decode.ptx");
  EXPECT_EQ(harness.run("unknown_instruction", {}, {0}).outcome, Outcome::kFinished);
  const Result result = harness.run("unknown_instruction", {}, {1});
  EXPECT_EQ(result.outcome, Outcome::kUnsupported);
  EXPECT_EQ(result.unsupported, "the instruction `frobnicate.b32`");
}

}  // namespace
}  // namespace warpwise::engine::test
