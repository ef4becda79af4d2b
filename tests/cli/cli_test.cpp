#include <gtest/gtest.h>

#include "../report/scratch.hpp"
#include "cli/command_line.hpp"
#include "cli/compile_cache.hpp"
#include "cli/driver_sketch.hpp"
#include "cli/error.hpp"
#include "cli/outputs.hpp"
#include "cli/program.hpp"
#include "cli/values.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using report::Kind;

ProgramOptions parse(const Words& arguments) {
  ProgramOptions options;
  Command command{.name = "run"};
  add_program_options(command, options);
  parse_command_line({command}, arguments);
  return options;
}

TEST(CommandLine, TakesNvccFlagsAsNvccSpellsThem) {
  const auto options = parse({"run", "-DN=[1,2]", "a.cu", "-I", "my dir", "-std=c++20", "-arch", "sm_80", "-O3", "-lm",
                              "-G", "b.cu", "-rdc=true", "--use_fast_math", "--nvcc", "-Xptxas=-v", "--nvcc=--keep"});
  EXPECT_EQ(options.inputs, (Words{"a.cu", "b.cu"}));
  EXPECT_EQ(options.nvcc_flags, (Words{"-DN=[1,2]", "-Imy dir", "-std=c++20", "-arch=sm_80", "-O3", "-lm", "-G",
                                       "-rdc=true", "--use_fast_math", "-Xptxas=-v", "--keep"}));
}

TEST(CommandLine, LeavesTheProgramsArgumentsAlone) {
  const auto options = parse({"run", "a,b", "run", "--", "--timeout", "", "-O3", "--", "--help"});
  EXPECT_EQ(options.inputs, (Words{"a,b", "run"}));
  EXPECT_EQ(options.arguments, (Words{"--timeout", "", "-O3", "--", "--help"}));
  EXPECT_FALSE(options.timeout_seconds);
}

TEST(CommandLine, RefusesWhatItDoesNotUnderstand) {
  for (const Words& arguments : {Words{"a.cu"},
                                 {"run", "--blocks", "4"},
                                 {"run", "-I"},
                                 {"run", "--timeout"},
                                 {"run", "--timeout", "0"},
                                 {"run", "--timeout", "nan"},
                                 {"run", "--timeout", "5s"}}) {
    EXPECT_THROW(parse(arguments), Error) << arguments.back();
  }
}

TEST(Values, ChecksAreAddedAndRemoved) {
  EXPECT_TRUE(parse_checks("none").empty());
  EXPECT_TRUE(parse_checks("race, nan").has(Kind::kNan));
  EXPECT_FALSE(parse_checks("race,nan").has(Kind::kLeak));
  for (const char* list : {"all,-leak", "-leak"}) {
    EXPECT_TRUE(parse_checks(list).has(Kind::kRace));
    EXPECT_FALSE(parse_checks(list).has(Kind::kLeak));
  }
  EXPECT_THROW(parse_checks("race,"), Error);
}

TEST(Values, ATracedThreadHasZeroForMissingCoordinates) {
  const auto traced = parse_traced_thread("blur<3>@1,2/15");
  EXPECT_EQ(traced.kernel, "blur<3>");
  EXPECT_EQ(traced.block, (device::Dim3{1, 2, 0}));
  EXPECT_EQ(traced.thread, (device::Dim3{15, 0, 0}));
  for (const char* text : {"3", "1/2/3", "1,2,3,4/0", "-1/0", "0/"})
    EXPECT_THROW(parse_traced_thread(text), Error) << text;
}

TEST(ExitStatus, FollowsTheStatedOrder) {
  report::Report report{.program_status = 3, .findings = {{.severity = report::Severity::kWarning}}};
  EXPECT_EQ(exit_status(report), 3);
  report.sampled = true;
  EXPECT_EQ(exit_status(report), 0);
  report.interrupted = true;
  EXPECT_EQ(exit_status(report), 3);
  report.timed_out = true;
  EXPECT_EQ(exit_status(report), 124);
  EXPECT_EQ(exit_status(report, report::Severity::kWarning), 1);
  report.findings.emplace_back();
  EXPECT_EQ(exit_status(report), 1);
  EXPECT_EQ(exit_status(report, std::nullopt), 124);
  report.failures.emplace_back();
  EXPECT_EQ(exit_status(report), 125);
}

TEST(DriverSketch, FindsDefinitionsOfKernelsOnly) {
  const auto kernels = find_kernels(R"(
    // __global__ void commented(int* p) {}
    __global__ void declared(int* p);
    __device__ int helper() { printf("__global__ void quoted() {"); }
    template <typename T, int kTile = 4>
    __global__ void __launch_bounds__(256, 2) blur(const T* __restrict__ in, pair<int, int> at, unsigned int, float out[]) {}
    extern "C" __global__ void nothing(void) {}
    __global__ void unfinished(int (*)");
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_TRUE(kernels[1].parameters.empty());
  const std::string driver = sketch_driver({"blur.cu"}, kernels);
  for (const char* line :
       {"using T = float;", "auto* in = buffer<T>(kCount);", "pair<int,int> at{};",
        "auto* out = buffer<float>(kCount);", "blur<T, kTile><<<kBlocks, kThreads>>>(in, at, argument2, out);",
        "unsigned int argument2{kCount};", "nothing<<<kBlocks, kThreads>>>();"}) {
    EXPECT_NE(driver.find(line), std::string::npos) << line << driver;
  }
}

class CompileCache : public testing::Test {
 protected:
  void SetUp() override {
    setenv("WARPWISE_CACHE", "cache", 1);
    header_ = scratch_.write("a.cuh", "one");
    build();
  }

  void build() {
    CacheEntry entry({"recipe"});
    entry.finish_build(scratch_.write(entry.begin_build() / "built", "#!program"), {header_}, "a warning");
    fs::permissions(program_ = entry.program(), fs::perms::owner_all);
  }

  static bool is_current() { return CacheEntry({"recipe"}).is_current(); }

  Scratch scratch_;
  fs::path header_, program_;
};

TEST_F(CompileCache, GoesByContentAndRecipe) {
  EXPECT_FALSE(CacheEntry({"re", "cipe"}).is_current());
  scratch_.write("a.cuh", "one");
  EXPECT_TRUE(is_current());
  EXPECT_EQ(CacheEntry({"recipe"}).compiler_output(), "a warning");

  const auto time = fs::last_write_time(header_);
  fs::last_write_time(scratch_.write("a.cuh", "two"), time);
  EXPECT_FALSE(is_current());
}

TEST_F(CompileCache, NoticesDamageToAnyOfItsFiles) {
  for (const char* part : {"program", "manifest", "output"}) {
    const fs::path file = program_.parent_path() / part;
    fs::resize_file(file, fs::file_size(file) / 2);
    EXPECT_FALSE(is_current()) << part;
    build();
    EXPECT_TRUE(is_current()) << part;
  }
}

TEST_F(CompileCache, ForgetsEntriesUnusedForAMonth) {
  const fs::path old = CacheEntry({"old"}).program().parent_path();
  fs::last_write_time(old / "lock", fs::file_time_type::clock::now() - std::chrono::days(31));
  build();
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(is_current());
}

}  // namespace
}  // namespace warpwise::cli
