#include <gtest/gtest.h>

#include "harness.hpp"

namespace warpwise::engine::test {
namespace {

TEST(Barriers, NoWarpPassesBeforeAllHaveArrived) {
  Harness harness("execute.ptx");
  const Allocation& out = harness.allocate(64 * sizeof(int));
  const Result result = harness.run("reverse", {.grid = {3, 1, 1}, .block = {64, 1, 1}}, {out.address});
  EXPECT_EQ(download<int>(out), tabulate(64, [](int at) { return 63 - at; }));
  EXPECT_EQ(result.block_barriers, 3);
  EXPECT_TRUE(result.faults.empty());
}

TEST(Barriers, ThreadsThatHaveReturnedHoldNoneUp) {
  Harness harness("execute.ptx");
  const Allocation& out = harness.allocate(sizeof(int));
  const Result result = harness.run("count_at_barrier", {.block = {96, 1, 1}}, {out.address, 40});
  EXPECT_EQ(download<int>(out), std::vector{40});
  ASSERT_EQ(result.fault_kinds(), std::vector{FaultKind::kReturnBeforeBarrier});
  EXPECT_EQ(result.faults[0].absent_threads, 56);
}

TEST(Barriers, ADeadlockLeavesNoTraceInTheNextLaunch) {
  Harness harness("execute.ptx");
  EXPECT_EQ(harness.run("separate_barriers", {.block = {64, 1, 1}}).error, DeviceError::kHang);
  const Result alone = harness.run("separate_barriers", {.block = {32, 1, 1}});
  EXPECT_EQ(alone.error, DeviceError::kNone);
  EXPECT_EQ(alone.block_barriers, 1);
}

TEST(Scheduling, LanesMeetAgainAfterALoop) {
  Harness harness("execute.ptx");
  const Allocation& out = harness.allocate(kLanes * sizeof(LaneMask));
  harness.run("rejoin", {.block = {kLanes, 1, 1}}, {out.address});
  EXPECT_EQ(download<LaneMask>(out), std::vector(kLanes, kAllLanes));
}

TEST(Scheduling, ABlockMayWaitForLaterOnes) {
  for (const unsigned jobs : {1, 2}) {
    Harness harness("execute.ptx", {.jobs = jobs});
    const Allocation& counter = harness.upload(std::vector{0});
    EXPECT_EQ(harness.run("take_turns", {.grid = {8, 1, 1}}, {counter.address}).outcome, Outcome::kFinished);
    EXPECT_EQ(download<int>(counter), std::vector{8});
  }
}

TEST(Scheduling, ABlockWaitsInVainForOneThatTheDeviceHasNoRoomFor) {
  Harness harness("execute.ptx");
  const Allocation& counter = harness.upload(std::vector{0});
  const Result result = harness.run("take_turns", {.grid = {8, 1, 1}, .resident_blocks = 7}, {counter.address});
  EXPECT_EQ(result.outcome, Outcome::kStalled);
  EXPECT_EQ(result.fault_kinds(), std::vector{FaultKind::kHang});
}

TEST(Calls, RecursionKeepsEachCallersRegisters) {
  Harness harness("execute.ptx");
  const Allocation& out = harness.allocate(sizeof(int));
  harness.run("recurse", {.stack_bytes = 4096}, {out.address, 100});
  EXPECT_EQ(download<int>(out), std::vector{5050});
}

TEST(Calls, AnOverflowOfTheStackSaysHowDeepItWas) {
  Harness harness("execute.ptx");
  const Result result = harness.run("recurse", {}, {harness.allocate(sizeof(int)).address, 1000000});
  EXPECT_EQ(result.error, DeviceError::kStackOverflow);
  ASSERT_EQ(result.fault_kinds(), std::vector{FaultKind::kStackOverflow});
  EXPECT_EQ(result.faults[0].call_depth, 1 + 1024 / 16);
}

}  // namespace
}  // namespace warpwise::engine::test
