#include <gtest/gtest.h>

#include "harness.hpp"

namespace warpwise::engine::test {
namespace {

TEST(Memory, AWidenedLoadGivesEachElementThatIsRead) {
  Harness harness("memory.ptx");
  const Allocation& words = harness.upload<int>({7, 8, 9});
  EXPECT_TRUE(harness.run("stale_mask", {}, {words.address}).faults.empty());
  EXPECT_EQ(download<int>(words), (std::vector<int>{7, 7, 9}));
}

TEST(Memory, LocalAddressesMayBeCutTo32Bits) {
  Harness harness("memory.ptx");
  const Allocation& out = harness.allocate(3 * sizeof(int));
  EXPECT_TRUE(harness.run("short_local_addresses", {.block = {3, 1, 1}}, {out.address, 8}).faults.empty());
  EXPECT_EQ(download<int>(out), (std::vector<int>{5, 6, 7}));
  const Result past = harness.run("short_local_addresses", {.block = {3, 1, 1}}, {out.address, 4096});
  ASSERT_FALSE(past.faults.empty());
  EXPECT_EQ(past.faults[0].kind, FaultKind::kOutOfBounds);
}

TEST(AccessCache, WarpsWhoseLanesLieAlikeShareAnArrangement) {
  Harness harness("memory.ptx");
  const Allocation& out = harness.allocate(80 * sizeof(int));
  const Result result = harness.run("fill", {.block = {80, 1, 1}}, {out.address, 1});
  EXPECT_EQ(download<int>(out), tabulate(80, [](int at) { return at; }));
  ASSERT_EQ(result.accesses.size(), 3);
  const Access &first = result.accesses[0], &second = result.accesses[1], &partial = result.accesses[2];
  EXPECT_EQ(first.pattern, Access::Pattern::kConsecutive);
  EXPECT_NE(first.arrangement, 0);
  EXPECT_EQ(second.arrangement, first.arrangement);
  EXPECT_EQ(second.base, 128);
  EXPECT_NE(partial.arrangement, first.arrangement);
  EXPECT_EQ(partial.lanes, 0xFFFF);
}

TEST(AccessCache, AFamiliarArrangementIsStillHeldToItsBounds) {
  Harness harness("memory.ptx");
  const Allocation& out = harness.allocate(62 * sizeof(int));
  const Result result = harness.run("fill", {.block = {64, 1, 1}}, {out.address, 1});
  ASSERT_EQ(result.fault_kinds(), std::vector{FaultKind::kOutOfBounds});
  EXPECT_EQ(result.faults[0].warp, 1);
  EXPECT_EQ(result.faults[0].lanes, 0xC0000000);
  EXPECT_EQ(result.faults[0].offset, out.size);
  EXPECT_EQ(download<int>(out).back(), 61);
}

TEST(AccessCache, NothingIsRememberedFromAnEarlierLaunch) {
  Harness harness("memory.ptx");
  Allocation& out = harness.allocate(64 * sizeof(int));
  const Result before = harness.run("fill", {.block = {32, 1, 1}}, {out.address, 2});
  EXPECT_EQ(before.accesses.at(0).pattern, Access::Pattern::kScattered);
  harness.machine().memory().release(out, {});
  const Result after = harness.run("fill", {.block = {32, 1, 1}}, {out.address, 2});
  EXPECT_EQ(after.fault_kinds(), std::vector{FaultKind::kUseAfterFree});
}

TEST(Accesses, OneInstructionGivesAnEventForEachAllocation) {
  Harness harness("memory.ptx");
  const Allocation &even = harness.allocate(16 * sizeof(int)), &odd = harness.allocate(16 * sizeof(int));
  const Result result = harness.run("deal", {.block = {32, 1, 1}}, {even.address, odd.address});
  ASSERT_EQ(result.accesses.size(), 2);
  EXPECT_TRUE(result.accesses[0].first);
  EXPECT_FALSE(result.accesses[1].first);
  EXPECT_EQ(result.accesses[1].lanes, 0xAAAAAAAA);
  EXPECT_EQ(download<int>(odd), tabulate(16, [](int at) { return 2 * at + 1; }));
}

TEST(SharedMemory, EachVariableHasBoundsOfItsOwn) {
  Harness harness("memory.ptx");
  EXPECT_TRUE(harness.run("poke_shared", {.dynamic_shared_bytes = 32}, {12}).faults.empty());
  const Result past_fixed = harness.run("poke_shared", {.dynamic_shared_bytes = 32}, {16});
  ASSERT_EQ(past_fixed.fault_kinds(), std::vector{FaultKind::kOutOfBounds});
  EXPECT_EQ(past_fixed.faults[0].target.size, 16);
  const Result past_dynamic = harness.run("poke_shared", {.dynamic_shared_bytes = 8}, {12});
  ASSERT_EQ(past_dynamic.fault_kinds(), std::vector{FaultKind::kOutOfBounds});
  EXPECT_EQ(past_dynamic.faults[0].target.size, 8);
}

TEST(SharedMemory, ABlockInheritsNothingFromTheOneBefore) {
  Harness harness("memory.ptx");
  const Allocation& out = harness.allocate(2 * sizeof(int));
  harness.run("inherit_shared", {.grid = {2, 1, 1}}, {out.address});
  EXPECT_EQ(download<int>(out)[0], 7);
  EXPECT_EQ(out.storage.find_unset(0, out.size), sizeof(int));
}

}  // namespace
}  // namespace warpwise::engine::test
