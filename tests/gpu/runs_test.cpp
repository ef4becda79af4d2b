// Whole runs: grouping their launches, sweeping and comparing them, and what is printed.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "cli/error.hpp"
#include "cli/repeated_input.hpp"
#include "cli/sweep.hpp"
#include "gpu/comparison.hpp"
#include "gpu/distinct_launches.hpp"
#include "report/printers/html.hpp"
#include "report/printers/timing_csv.hpp"
#include "report/printers/timing_json.hpp"
#include "report/printers/timing_text.hpp"

namespace warpwise {
namespace {

using report::LaunchRecord;
using report::Trend;
using report::Verdict;
using Words = std::vector<std::string>;

LaunchRecord timed(const std::string& kernel, double ns, uint32_t line = 10, uint64_t key = 0) {
  return {.kernel = kernel,
          .grid{125},
          .block{8},
          .measured_ns = ns,
          .location = report::Location{"sum.cu", line},
          .replay_key = key};
}

report::Report tuned_report(const std::string& kernel = "add") {
  report::Report report{.device = "NVIDIA H100"};
  report.distinct_launches = gpu::distinct_launches({timed(kernel, 8000)});
  report.distinct_launches.front().tuning = {.shapes = {{.shape{{125}, {8}}, .timing{8000, 160, 20}},
                                                        {.shape{{8}, {128}}, .timing{2000, 40, 20}},
                                                        {.shape{{4}, {256}}, .verdict = Verdict::kDiffers},
                                                        {.shape{{2}, {512}}, .verdict = Verdict::kFaults}},
                                             .best = 1};
  report.launches = report.distinct_launches;
  return report;
}

report::Report read_back(const std::string& json) {
  std::istringstream stream(json);
  return report::read_measurements(stream);
}

TEST(DistinctLaunches, GroupByLineAndReplayAnEarlySlowOne) {
  const auto distinct = gpu::distinct_launches(
      {timed("a", 10, 10, 1), timed("a", 95, 10, 2), timed("a", 7, 11, 3), timed("a", 100, 10, 4), timed("b", 1)});
  ASSERT_EQ(distinct.size(), 3);
  EXPECT_EQ(distinct[0].count, 3);
  EXPECT_EQ(distinct[0].measured_ns, 95);
  EXPECT_EQ(distinct[0].total_ns, 205);
  EXPECT_EQ(distinct[0].replay_key, 2);
}

TEST(Comparison, FollowsAKernelAcrossShapesAndLines) {
  const auto changes = gpu::compare_runs(
      {timed("slower", 1e5), timed("faster", 1e5), timed("faster", 1e5), timed("tiny", 1500), timed("gone", 1)},
      {timed("slower", 1.2e5, 20), timed("faster", 1e5), timed("tiny", 2200), timed("new", 1)}, 0.1);
  std::vector<Trend> trends(changes.size());
  std::ranges::transform(changes, trends.begin(), &report::Change::trend);
  EXPECT_EQ(trends, (std::vector{Trend::kSlower, Trend::kFaster, Trend::kSame, Trend::kNew, Trend::kGone}));
}

TEST(Comparison, ReadsItsOwnReportAndNamesWhatIsWrongWithOthers) {
  const std::string json = report::to_json(tuned_report());
  EXPECT_EQ(read_back("\xEF\xBB\xBF" + json).launches.at(0).measured_ns, 8000);
  const std::string from_run = report::to_json({.launches = {{.kernel = "add"}}});
  for (const std::string& bad : Words{"", "[]", "{}", R"({"schema": 2})", json.substr(0, 200), from_run}) {
    EXPECT_THROW(read_back(bad), std::runtime_error) << bad;
  }
}

TEST(Variants, OnlyOneThatWorksAndPrintsTheSameIsChosen) {
  std::vector<report::Variant> variants = {{.problem = "does not compile"},
                                           {.best_ns = 9e4},
                                           {.best_ns = 5e4},
                                           {.same_output = false, .best_ns = 1e4},
                                           {.problem = "1 launch failed"}};
  gpu::choose_variant(variants);
  EXPECT_TRUE(variants[2].chosen);
  EXPECT_EQ(std::ranges::count(variants, true, &report::Variant::chosen), 1);

  variants = {{.best_ns = 100e3}, {.best_ns = 98e3}};
  gpu::choose_variant(variants);
  EXPECT_TRUE(variants[0].chosen);
}

TEST(Sweeps, CombineMacrosAndArguments) {
  cli::Sweep sweep;
  sweep.add_macro("TILE=8, 16");
  sweep.add_argument("n={n},2");
  sweep.add_argument("threads=32");
  const auto runs = sweep.runs({.arguments = {"size={n}x{n}"}});
  ASSERT_EQ(runs.size(), 4);
  EXPECT_EQ(runs[3].label, "TILE=16 n=2 threads=32");
  EXPECT_EQ(runs[3].program.nvcc_flags, Words{"-DTILE=16"});
  EXPECT_EQ(runs[3].program.arguments, (Words{"size=2x2", "--threads", "32"}));
}

TEST(Sweeps, RefuseWhatIsMalformedOrTooLarge) {
  for (const char* bad : {"TILE", "=8", "TILE=", "TILE=8,,16", "TILE=8,8", "TI LE=8"}) {
    EXPECT_THROW(cli::Sweep().add_macro(bad), cli::Error) << bad;
  }
  cli::Sweep sweep;
  for (const std::string name : {"A", "B", "C", "D"}) sweep.add_macro(name + "=1,2,3,4");
  EXPECT_THROW(sweep.add_macro("E=1,2"), cli::Error);
}

std::string read_up_to(int descriptor, size_t size) {
  std::string text;
  for (char letter = 0; text.size() < size && read(descriptor, &letter, 1) == 1;) text += letter;
  return text;
}

TEST(RepeatedInput, APipeIsReadOnlyOnceAndNeedNotEnd) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  cli::RepeatedInput input(ends[0]);
  ASSERT_EQ(write(ends[1], "1024 ", 5), 5);
  EXPECT_EQ(read_up_to(input.from_start(), 5), "1024 ");
  EXPECT_EQ(read_up_to(input.from_start(), 2), "10");
  ASSERT_EQ(write(ends[1], "768", 3), 3);
  close(ends[1]);
  EXPECT_EQ(read_up_to(input.from_start(), 99), "1024 768");
  EXPECT_EQ(read_up_to(input.from_start(), 99), "1024 768");
}

TEST(TimingReports, TheTerminalGivesTheChangeAndTheShapesThatFailed) {
  report::TerminalPrinter printer;
  EXPECT_EQ(report::print_timings(tuned_report(), printer), R"(
advice: add is 4.00 times as fast with <<<8, 128>>>: 2.00 µs instead of 8.00 µs
  sum.cu:10:
note: changes the result: <<<4, 256>>>
note: faults: <<<2, 512>>>
help: use blocks of 128 threads, and a grid that covers the data as before

  threads  block  grid  time
  8        8      125   8.00 µs ±1.0%  now
  128      128    8     2.00 µs ±1.0%  best
  256      256    4                    changes the result
  512      512    2                    faults

note: results were compared for the input of this run only; after a change, check the program with `warpwise run`

  kernel  launched at  grid  block  time     best           change
  add     sum.cu:10    125   8      8.00 µs  2.00 µs ±1.0%  <<<8, 128>>>

warpwise: 1 launch took 8.00 µs on NVIDIA H100
)");
}

TEST(TimingReports, ThePagePlotsTimeAgainstBlockSizeAndKeepsNamesAsText) {
  report::Report report = tuned_report("add<script>");
  report.variants = {{.label = "N=<b>", .best_ns = 1}, {.label = "N=2", .best_ns = 2}};
  const std::string page = report::to_html(report);
  EXPECT_NE(page.find("time against block size"), std::string::npos);
  EXPECT_NE(page.find(">best: 2.00 µs<"), std::string::npos);
  EXPECT_EQ(page.find("<script>"), std::string::npos);
  EXPECT_EQ(page.find("N=<b>"), std::string::npos);
}

TEST(TimingReports, CsvKeepsNamesAsText) {
  const std::string csv = report::to_csv(tuned_report(R"(=add<1, "a">)"));
  EXPECT_NE(csv.find(R"("","'=add<1, ""a"">","sum.cu",10,1,8,1,1,128,1,1,2000,40,same,0,1)"), std::string::npos) << csv;
  EXPECT_TRUE(csv.ends_with(",2,1,1,512,1,1,,,faults,0,0\n"));
}

}  // namespace
}  // namespace warpwise
