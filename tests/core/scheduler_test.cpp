#include <atomic>

#include "fixture.hpp"

namespace warpwise::core {
namespace {

// Finishes when its step returns true, and is stuck until then.
class StepJob final : public Job {
 public:
  explicit StepJob(std::function<bool(Effects&)> step) : step_(std::move(step)) {}
  State advance(Effects& effects) override { return step_(effects) ? State::kFinished : State::kStuck; }
  void give_up(Effects& effects) override { effects.error = Status::kLaunchTimeout; }

 private:
  std::function<bool(Effects&)> step_;
};

class SchedulerTest : public CoreTest {
 protected:
  Mark run(uint32_t timeline, std::function<bool(Effects&)> step, Marks after = {}) {
    return scheduler.enqueue(timeline, {.job = std::make_unique<StepJob>(std::move(step)), .after = std::move(after)});
  }
  Mark log(uint32_t timeline, char letter, Marks after = {}) {
    return run(
        timeline, [this, letter](Effects&) { return !(order += letter).empty(); }, std::move(after));
  }
  Mark take(uint32_t timeline, double ns, Marks after = {}) {
    return run(
        timeline, [ns](Effects& effects) { return (effects.ns = ns) > 0; }, std::move(after));
  }

  Scheduler& scheduler = process.scheduler;
  const uint32_t first = scheduler.open_timeline(device.health), second = scheduler.open_timeline(device.health);
  std::string order;
};

TEST_F(SchedulerTest, AnOperationRunsInsideTheCallThatQueuesIt) {
  const Mark mark = log(first, 'a');
  EXPECT_EQ(order, "a");
  EXPECT_FALSE(scheduler.host_has_waited_for(mark));
  wait(mark);
  EXPECT_TRUE(scheduler.host_has_waited_for(mark));
}

TEST_F(SchedulerTest, AStalledOperationHoldsUpItsOwnTimelineOnly) {
  run(first, [&](Effects&) { return order == "b"; });
  const Mark behind = log(first, 'a');
  EXPECT_FALSE(scheduler.poll({&behind, 1}, device.health, {}));
  log(second, 'b');
  wait(behind);
  EXPECT_EQ(order, "ba");
}

TEST_F(SchedulerTest, WaitingForWhatCannotMoveFailsThatDeviceAlone) {
  const Mark stuck = run(first, [](Effects&) { return false; });
  EXPECT_EQ(status_of([&] { wait(stuck); }), Status::kLaunchTimeout);
  EXPECT_TRUE(device.health.seen);
  EXPECT_EQ(status_of([&] { peer.synchronize({}); }), Status::kSuccess);
}

TEST_F(SchedulerTest, TimelinesOverlapInPredictedTime) {
  const Mark slow = take(first, 50), quick = take(second, 20);
  EXPECT_EQ(quick->ns, 20);
  EXPECT_EQ(take(second, 5, {slow})->ns, 55);
}

TEST_F(SchedulerTest, AHostFunctionRunsOnAnotherThreadAndHoldsUpWhatFollows) {
  std::atomic<bool> elsewhere = false;
  scheduler.enqueue(first, {.host_function = [&](Status) { elsewhere = Scheduler::in_host_function(); }});
  const Mark behind = log(first, 'a');
  EXPECT_EQ(order, "");
  wait(behind);
  EXPECT_TRUE(elsewhere);
  EXPECT_EQ(order, "a");
}

TEST_F(SchedulerTest, ATimelineIsUsedAgainOnlyOnceTheHostHasWaitedForIt) {
  const Mark mark = log(first, 'a');
  scheduler.close_timeline(first);
  EXPECT_NE(scheduler.open_timeline(device.health), first);
  wait(mark);
  EXPECT_EQ(scheduler.open_timeline(device.health), first);
}

}  // namespace
}  // namespace warpwise::core
