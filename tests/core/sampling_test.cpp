#include "kernels.hpp"

namespace warpwise::core {
namespace {

// Enough work for the launches below to be sampled.
const std::string kBusy = "mov.u32 %n, 0; again: add.u32 %n, %n, 1; setp.lt.u32 %more, %n, 100; @%more bra again;";
const std::vector<std::pair<std::string, std::string>> kSampledKernels = {
    {"number", kBusy + "st.global.u32 [%to], %i;"},
    {"scatter", "ld.global.u32 %a, [%from]; mad.wide.u32 %to, %a, 4, %out; st.global.u32 [%to], %i;"},
    {"offset", "ld.global.u32 %a, [%in]; mad.wide.u32 %to, %a, 4, %out; st.global.u32 [%to], 1;"},
    {"shift", "ld.global.u32 %n, [%from]; st.global.u32 [%to+4], %n;"}};
constexpr uint32_t kBlocks = 1 << 17, kThreads = kBlocks * 32;

class SamplingTest : public testing::Test {
 protected:
  Bench bench{kSampledKernels, {.jobs = 1, .sample = true}};
  const uint64_t indices = bench.allocate(kThreads), out = bench.allocate(1024);
};

TEST_F(SamplingTest, CountersAreScaledUpAndWhatWasLeftOutIsNoMistake) {
  bench.run("number", indices, 0, kBlocks);
  const report::LaunchRecord& launch = bench.reporter.launches.at(0);
  EXPECT_LT(launch.blocks_run, kBlocks / 2);
  EXPECT_EQ(launch.counters->global_store_requests, kBlocks);
  EXPECT_EQ(bench.download(indices, kThreads).back(), kThreads - 1);
  EXPECT_EQ(bench.reporter.alarms, Kinds{});
}

TEST_F(SamplingTest, ASmallLaunchRunsWhole) {
  bench.run("number", out, 0, 32);
  EXPECT_EQ(bench.reporter.launches.at(0).blocks_run, 32);
  const std::vector<uint32_t> values = bench.download(out, 1024);
  for (uint32_t i = 0; i < values.size(); ++i) ASSERT_EQ(values[i], i);
}

TEST_F(SamplingTest, AGridThatIsTooShortIsStillFound) {
  bench.run("number", indices, 0, kBlocks - 1);
  bench.download(indices, kThreads);
  EXPECT_EQ(bench.reporter.alarms, Kinds{report::Kind::kUnwrittenOutput});
}

TEST_F(SamplingTest, OnlyAMistakeThatCannotFollowFromTheMissingValuesIsAnAlarm) {
  bench.run("number", indices, 0, kBlocks);
  bench.run("scatter", out, indices + 4 * 4096, 32);
  EXPECT_EQ(status_of([&] { bench.call.device().synchronize({}); }), Status::kSuccess);
  EXPECT_EQ(bench.reporter.alarms, Kinds{});
  bench.run("shift", out, indices, 32);
  EXPECT_EQ(bench.reporter.alarms, Kinds{report::Kind::kOutOfBounds});
}

TEST_F(SamplingTest, OneCountThatAllThreadsLoadIsInDoubtToo) {
  bench.run("number", indices, 0, kBlocks);
  bench.run("offset", out, indices + 4 * (kThreads - 1), 1, 1);
  EXPECT_EQ(bench.reporter.alarms, Kinds{});
}

TEST_F(SamplingTest, OnceTheHostHasSeenThemNothingIs) {
  bench.run("number", indices, 0, kBlocks);
  bench.download(indices, 1);
  bench.run("shift", out, indices, 32);
  EXPECT_EQ(bench.reporter.alarms, Kinds{});
}

TEST(KernelOption, OtherKernelsRunButAreNeitherCheckedNorListed) {
  Bench bench(kSampledKernels, {.jobs = 1, .kernels = {"sh*"}});
  const uint64_t numbers = bench.allocate(31), shifted = bench.allocate(31);
  bench.run("number", numbers, 0, 1);
  EXPECT_EQ(bench.reporter.alarms, Kinds{});
  bench.run("shift", shifted, numbers, 1, 31);
  EXPECT_EQ(bench.reporter.alarms, Kinds{report::Kind::kOutOfBounds});
  EXPECT_EQ(bench.reporter.launches.size(), 1);
  EXPECT_EQ(bench.download(shifted, 31).back(), 29);
}

}  // namespace
}  // namespace warpwise::core
