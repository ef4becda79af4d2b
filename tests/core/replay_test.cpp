#include <random>

#include "kernels.hpp"

namespace warpwise::core {
namespace {

const std::vector<std::pair<std::string, std::string>> kReplayKernels = {
    {"scale", "ld.global.u32 %a, [%from]; ld.global.u32 %b, [gain]; mul.lo.u32 %a, %a, %b; st.global.u32 [%to], %a;"},
    {"accumulate", "ld.global.u32 %a, [%from]; ld.global.u32 %b, [%to]; add.u32 %a, %a, %b; st.global.u32 [%to], %a;"},
    {"raise", "ld.global.u32 %a, [%from]; ld.global.u32 %b, [%to]; max.u32 %a, %a, %b; st.global.u32 [%to], %a;"},
    {"every_other", "ld.global.u32 %a, [%from]; mad.wide.u32 %to, %i, 4, %to; st.global.u32 [%to], %a;"},
    {"total", "ld.global.u32 %a, [%from]; red.global.add.u32 [%out], %a;"},
    {"thirds",
     "ld.global.u32 %a, [%from]; cvt.rn.f32.u32 %a, %a; div.rn.f32 %a, %a, 0f40400000; st.global.f32 [%to], %a;"},
    {"race", "ld.global.u32 %a, [%from]; add.u32 %a, %a, %i; st.global.u32 [%out], %a;"},
    {"follow",
     "ld.global.u64 %other, [%in]; mad.wide.u32 %other, %i, 4, %other; ld.global.u32 %a, [%other]; st.global.u32 "
     "[%to], %a;"},
    {"stamp", "mov.u32 %a, %clock; st.global.u32 [%to], %a;"}};
constexpr size_t kOverArrays = 7;  // The first so many.
constexpr uint64_t kWords = 256;

struct History {
  std::vector<std::vector<uint32_t>> downloads;
  Kinds alarms;
  std::vector<double> predictions;
  uint64_t replayed = 0;
};

// A loop whose body is random, and in which something else happens now and then.
History run_random_program(uint32_t seed, bool replays) {
  Bench bench(kReplayKernels, {.jobs = 1, .replays = replays});
  std::mt19937 random(seed);
  const std::array buffers = {bench.allocate(kWords), bench.allocate(kWords), bench.allocate(kWords),
                              bench.allocate(kWords, engine::MemoryKind::kManaged)};
  const uint64_t table = bench.allocate(2),
                 gain = bench.call.device().modules.of(*bench.library).variable("gain").address;
  bench.copy(table, address_of(buffers.data()), 2);
  for (const uint64_t buffer : buffers) bench.fill(buffer, random() % 8 == 0 ? kWords / 2 : kWords, random() % 3);

  History history;
  const auto random_step = [&]() -> std::function<void()> {
    const uint64_t to = buffers[random() % 4] + random() % 2 * 128, from = buffers[random() % 4] + random() % 2 * 128;
    const uint32_t value = random() % 3, words = 1 + random() % 128, kernel = random() % kOverArrays;
    switch (random() % 14) {
      case 0:
        return [=, &bench] { bench.fill(to, words, value); };
      case 1:
        return [=, &bench] { bench.fill(buffers[value], kWords, 0); };
      case 2:
        return [=, &bench] { bench.copy(buffers[value], buffers[value + 1], words); };
      case 3:
        return [=, &bench] { bench.fill(gain, 1, value); };
      case 4:
        return [=, &bench] { bench.copy(table, address_of(&from), 2); };
      case 5:
        return [=, &bench] {
          bench.call.device().synchronize({});
          static_cast<uint32_t*>(pointer_to(buffers[3]))[words] = value;
        };
      case 6:
        return [=, &bench, &history] { history.downloads.push_back(bench.download(to, words)); };
      case 7:
        return [=, &bench] { bench.run("follow", to, table, 2); };
      default:
        return [=, &bench] { bench.run(kReplayKernels[kernel].first, to, from, 2); };
    }
  };
  std::vector<std::function<void()>> body(1 + random() % 3);
  std::ranges::generate(body, random_step);
  for (int turn = 0; turn < 12; ++turn) {
    for (const auto& step : body) step();
    if (random() % 3 == 0) random_step()();
    if (random() % 3 == 0) history.downloads.push_back(bench.download(buffers[random() % 4], kWords));
  }
  for (const uint64_t buffer : buffers) history.downloads.push_back(bench.download(buffer, kWords));
  history.alarms = bench.reporter.alarms;
  std::ranges::sort(history.alarms);
  history.alarms.erase(std::unique(history.alarms.begin(), history.alarms.end()), history.alarms.end());
  for (const auto& launch : bench.reporter.launches) history.predictions.push_back(*launch.predicted_ns);
  history.replayed = bench.replayed();
  return history;
}

TEST(Replay, NeverChangesOutputFindingsOrPredictions) {
  uint64_t replayed = 0;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    const History plain = run_random_program(seed, false), fast = run_random_program(seed, true);
    ASSERT_EQ(fast.downloads, plain.downloads) << "seed " << seed;
    ASSERT_EQ(fast.alarms, plain.alarms) << "seed " << seed;
    ASSERT_EQ(fast.predictions, plain.predictions) << "seed " << seed;
    ASSERT_EQ(plain.replayed, 0);
    replayed += fast.replayed;
  }
  EXPECT_GT(replayed, 1000);
}

class ReplayTest : public testing::Test {
 protected:
  ReplayTest() {
    bench.fill(in, kWords, 2);
    bench.fill(out, kWords, 0);
  }
  uint64_t replays_of_ten(
      const std::string& kernel, const std::function<void()>& before = [] {}) {
    for (int turn = 0; turn < 10; ++turn) {
      before();
      bench.run(kernel, out, in, kWords / 32);
    }
    return bench.replayed();
  }

  Bench bench{kReplayKernels, {.jobs = 1}};
  const uint64_t in = bench.allocate(kWords), out = bench.allocate(kWords);
};

TEST_F(ReplayTest, OnlyTheFirstTwoLaunchesRun) { EXPECT_EQ(replays_of_ten("scale"), 8); }

TEST_F(ReplayTest, AlsoWhenAnUpdateInPlaceIsUndoneEachTime) {
  EXPECT_EQ(replays_of_ten("accumulate", [&] { bench.fill(out, kWords, 1); }), 8);
  EXPECT_EQ(bench.download(out, kWords), std::vector<uint32_t>(kWords, 3));
}

TEST_F(ReplayTest, AKernelThatReadsAClockAlwaysRuns) { EXPECT_EQ(replays_of_ten("stamp"), 0); }

TEST_F(ReplayTest, FindingsAreReplayedToo) {
  EXPECT_EQ(replays_of_ten("race"), 8);
  EXPECT_EQ(bench.reporter.alarms, Kinds(10, report::Kind::kRace));
}

TEST_F(ReplayTest, AFreedInputIsNoticed) {
  replays_of_ten("scale");
  free_now(bench.call, in, Family::kDevice);
  bench.run("scale", out, in, kWords / 32);
  EXPECT_EQ(bench.reporter.alarms, Kinds{report::Kind::kUseAfterFree});
}

TEST_F(ReplayTest, OrderBetweenStreamsIsStillChecked) {
  replays_of_ten("scale");
  bench.call.device().synchronize({});
  bench.run("scale", out, in, kWords / 32);
  submit(bench.call, *bench.call.device().streams.create(false), Fill{{out}, {4}});
  EXPECT_EQ(bench.replayed(), 9);
  EXPECT_EQ(bench.reporter.alarms, Kinds{report::Kind::kMissingSync});
}

}  // namespace
}  // namespace warpwise::core
