#include "report/collector.hpp"

#include <gtest/gtest.h>

#include "scratch.hpp"

namespace warpwise::report {
namespace {

Finding finding(Kind kind, std::vector<Location> locations, Severity severity = Severity::kError) {
  return {
      .kind = kind, .severity = severity, .message = "fact", .kernel = "sum<int>", .locations = std::move(locations)};
}

Report collect(const std::vector<Finding>& findings, Collector::Options options = {}) {
  Collector collector(std::move(options));
  for (const Finding& one : findings) collector.add(one);
  return std::move(collector).finish();
}

TEST(Collector, FoldsOneKindOnOneSetOfLines) {
  const auto report = collect({finding(Kind::kRace, {{"a.cu", 1}, {"a.cu", 2}}, Severity::kWarning),
                               finding(Kind::kRace, {{"a.cu", 2}, {"a.cu", 1}}), finding(Kind::kRace, {{"a.cu", 1}}),
                               finding(Kind::kHang, {{"a.cu", 1}})});
  ASSERT_EQ(report.findings.size(), 3);
  EXPECT_EQ(report.findings[0].count, 2);
  EXPECT_EQ(report.findings[0].severity, Severity::kError);
}

TEST(Collector, TellsFindingsWithoutLinesApartByTheirWording) {
  const auto report = collect({{.message = "4-byte write"}, {.message = "16-byte write"}, {.message = "4-byte read"}});
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_EQ(report.findings[0].count, 2);
}

TEST(Collector, KeepsOnlyTheKindsAskedFor) {
  Collector::Options options{.checks = {}};
  options.checks.add(Kind::kLeak);
  const auto report = collect({finding(Kind::kRace, {}), finding(Kind::kLeak, {})}, options);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].kind, Kind::kLeak);
}

TEST(Collector, AFloodOfNotesCannotHideAnError) {
  std::vector<Finding> findings;
  for (uint32_t line = 1; line <= kMaxFindingsPerSeverity + 5; ++line) {
    findings.push_back(finding(Kind::kLeak, {{"a.cu", line}}, Severity::kNote));
  }
  findings.push_back(finding(Kind::kRace, {{"a.cu", 1}}));
  const auto report = collect(findings);
  EXPECT_EQ(report.findings.size(), kMaxFindingsPerSeverity + 1);
  EXPECT_EQ(report.findings.front().kind, Kind::kRace);
  EXPECT_EQ(report.remarks.size(), 1);
}

TEST(Collector, AveragesLaunchesThatKeepChanging) {
  Collector collector({});
  const auto launch = [](uint64_t instructions) {
    return LaunchRecord{.kernel = "a", .counters = Counters{.warp_instructions = instructions}};
  };
  for (size_t i = 0; i < kDistinctLaunches; ++i) collector.add(launch(i));
  for (const uint64_t instructions : {10000, 20000, 60000}) collector.add(launch(instructions));
  const auto launches = std::move(collector).finish().launches;
  ASSERT_EQ(launches.size(), kDistinctLaunches + 1);
  EXPECT_FALSE(launches.front().averaged);
  EXPECT_TRUE(launches.back().averaged);
  EXPECT_EQ(launches.back().count, 3);
  EXPECT_EQ(launches.back().counters->warp_instructions, 30000);
}

TEST(Collector, FoldsEqualLaunchesOnlyPastTheLimit) {
  Collector collector({});
  for (size_t i = 0; i < kUnfoldedLaunches; ++i) collector.add(LaunchRecord{.kernel = "a", .measured_ns = 10});
  collector.add(LaunchRecord{.kernel = "a", .count = 3, .measured_ns = 50});
  collector.add(LaunchRecord{.kernel = "a", .grid = {2, 1, 1}});
  const auto launches = std::move(collector).finish().launches;
  ASSERT_EQ(launches.size(), kUnfoldedLaunches + 1);
  EXPECT_EQ(launches.front().count, 1);
  EXPECT_EQ(launches[kUnfoldedLaunches - 1].count, 4);
  EXPECT_DOUBLE_EQ(*launches[kUnfoldedLaunches - 1].measured_ns, 40);
}

TEST(PathSpeller, SpellsPathsAsTheUserDid) {
  const Scratch scratch;
  PathSpeller paths({"./src/../src/a.cu"});
  EXPECT_EQ(paths.spell(scratch.write("src/a.cu", "")), "./src/../src/a.cu");
  EXPECT_EQ(paths.spell(scratch.write("src/detail/b.cuh", "")), "./src/../src/detail/b.cuh");
  EXPECT_EQ(paths.spell(scratch.write("include/c.cuh", "")), "include/c.cuh");
  EXPECT_EQ(paths.spell("/built/elsewhere.cu"), "/built/elsewhere.cu");
}

TEST(LibraryFile, KnowsToolkitsWhereverTheyAre) {
  const Scratch scratch;
  scratch.write("sdk/include/cuda_runtime_api.h", "");
  scratch.write("third_party/cub/util_ptx.cuh", "");
  for (const std::string& path : std::vector<std::string>{
           "/usr/local/cuda-12.4/bin/../include/cuda_fp16.hpp", "/usr/include/c++/12/cmath",
           "/home/u/.venv/lib/python3.11/site-packages/nvidia/cu13/include/crt/math_functions.hpp",
           "/build/gcc-12/src/libsanitizer/asan/asan_interceptors.cpp",
           "/opt/conda/envs/a/targets/x86_64-linux/include/cub/cub.cuh", scratch.write("sdk/include/crt/mma.hpp", ""),
           scratch.write("third_party/cub/block/block_scan.cuh", "")}) {
    EXPECT_TRUE(is_library_file(path)) << path;
  }
  for (const char* path : {"/home/u/cuda/include/kernels.cuh", "/usr/src/app/main.cu", "/home/u/thrust/main.cu",
                           "/usr/local/cuda/samples/scan/scan.cu", "/usr/include/../../home/u/a.cu", "cub/mine.cu"}) {
    EXPECT_FALSE(is_library_file(path)) << path;
  }
}

bool silences(const std::string& rules, const Finding& finding) {
  Sources sources;
  return is_suppressed(finding, parse_suppressions(rules), sources);
}

TEST(Suppressions, MatchOnlyWhenEveryConditionHolds) {
  const Scratch scratch;
  scratch.write("src/a b.cu", "\n  x[i] = \"#\";\r\n");
  const Finding race = finding(Kind::kRace, {{"other.cu", 9}, {"src/a b.cu", 2}});
  for (const char* rule : {"race", "*", "race kernel=sum*  # why", "race file=src/*", "race file=\"a b.cu\" line=2",
                           R"(race source="x[i] = \"#\";")", "\xEF\xBB\xBF# comment\r\n\r\nleak\r\nrace\r\n"}) {
    EXPECT_TRUE(silences(rule, race)) << rule;
  }
  for (const char* rule :
       {"", "leak", "race kernel=sum", "race file=b.cu", "race file=other.cu line=2", "race source=x"}) {
    EXPECT_FALSE(silences(rule, race)) << rule;
  }
}

TEST(Suppressions, NameTheLineOfAMistake) {
  for (const std::string rule : {"rase", "race a.cu", "race file=", "race file= a", "race line=0", "race line=1x",
                                 "race line=99999999999", "race colour=red", "race file=\"open"}) {
    try {
      parse_suppressions("leak\n" + rule);
      ADD_FAILURE() << rule;
    } catch (const SuppressionError& error) {
      EXPECT_EQ(error.line, 2) << rule;
    }
  }
}

TEST(Suppressions, ACommentSilencesItsKindsOnItsLine) {
  const Scratch scratch;
  scratch.write(
      "a.cu", "a();  // warpwise: ignore nan, race because no leak matters\nb();\n/* warpwise: ignore race */\nc();\n");
  EXPECT_TRUE(silences("", finding(Kind::kRace, {{"a.cu", 1}})));
  EXPECT_FALSE(silences("", finding(Kind::kLeak, {{"a.cu", 1}})));
  EXPECT_FALSE(silences("", finding(Kind::kRace, {{"a.cu", 2}})));
  EXPECT_TRUE(silences("", finding(Kind::kRace, {{"a.cu", 4}})));
}

TEST(Suppressions, ABaselineSurvivesEditsElsewhereButNotOnItsLine) {
  const Scratch scratch;
  scratch.write("a[1].cu", "x[i] = \"\\n\";  // \xEF\xF0\n");
  Finding race = finding(Kind::kRace, {{"a[1].cu", 1}});
  race.kernel = "fill<int*, char [4]>";
  Sources sources;
  const std::string baseline = to_line(baseline_rule(race, sources));

  scratch.write("a[1].cu", "y[i] = 0;\n    x[i] = \"\\n\";  // \xEF\xF0\n");
  EXPECT_FALSE(silences(baseline, race));
  race.locations[0].line = 2;
  EXPECT_TRUE(silences(baseline, race));
}

}  // namespace
}  // namespace warpwise::report
