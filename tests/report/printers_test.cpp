#include <gtest/gtest.h>

#include "report/printers/terminal.hpp"
#include "report/sources.hpp"
#include "report/text.hpp"
#include "scratch.hpp"

namespace warpwise::report {
namespace {

const Finding kRace{.kind = Kind::kRace,
                    .message = "two writes",
                    .kernel = "sum",
                    .count = 96,
                    .locations = {{"a.cu", 2, "write"}, {"a.cu", 1, "earlier write"}},
                    .threads = "thread 1",
                    .notes = {{"allocated at", Location{"b.cu", 30}}},
                    .help = "add a barrier"};

TEST(Terminal, StatesTheFactFirstAndAdviceLast) {
  const Scratch scratch;
  scratch.write("a.cu", "\xEF\xBB\xBFs[0] = 1;\r\n\ts[0] = 2;\r\n");
  const LaunchRecord launch{.kernel = "sum", .grid = {8, 2, 1}, .block = {32, 1, 1}, .predicted_ns = 2400};
  EXPECT_EQ(TerminalPrinter().print(
                Report{.device = "t4", .findings = {kRace}, .launches = {launch, launch}, .suppressed = 1}),
            R"(
error[race]: two writes
  a.cu:2:  s[0] = 2;  <- write
  a.cu:1:  s[0] = 1;  <- earlier write
  in sum: thread 1 (96 times)
note: allocated at b.cu:30
help: add a barrier

  kernel  grid  block  predicted on t4  launches
  sum     8x2   32     2.40 µs          2

warpwise: 1 error in 2 launches (1 suppressed)
)");
}

TEST(Terminal, PrintsCompilerStyleLinesForEditors) {
  EXPECT_EQ(TerminalPrinter({.brief = true}).print(kRace),
            "a.cu:2: error: two writes [race]\na.cu:1: note: earlier write\nb.cu:30: note: allocated at this line\n");
}

TEST(Terminal, GivesAFailureAloneWhenNothingRan) {
  EXPECT_EQ(TerminalPrinter().print(Report{.failures = {{.message = "no file", .help = "name one"}}}),
            "warpwise: error: no file\nhelp: name one\n");
}

TEST(Terminal, ATraceNamesEachLineOnce) {
  TerminalPrinter printer;
  std::string text = printer.print(TraceStep{"sum", Location{"a.cu", 1}, "load 1"});
  text += printer.print(TraceStep{"sum", Location{"a.cu", 1}, "store 2"});
  EXPECT_EQ(text, "trace: sum\n  a.cu:1:\n      load 1\n      store 2\n");
}

TEST(Text, UsersTextCannotSteerATerminal) { EXPECT_EQ(printable("\033[2Jé\r\xEF\xF0!"), " [2Jé \uFFFD\uFFFD!"); }

TEST(Text, DurationsHaveThreeDigits) {
  EXPECT_EQ(format_duration(999.4), "999 ns");
  EXPECT_EQ(format_duration(999.6), "1.00 µs");
  EXPECT_EQ(format_duration(20'194'000), "20.2 ms");
  EXPECT_EQ(format_duration(2.69e9), "2.69 s");
}

TEST(Sources, LinesEndAsCompilersHaveIt) {
  EXPECT_EQ(split_lines("a\r\n\nb\rc"), (std::vector<std::string>{"a", "", "b", "c"}));
}

TEST(Kinds, EveryNameLeadsBackToItsKind) {
  for (size_t i = 0; i < kKindCount; ++i) EXPECT_EQ(find_kind(name(static_cast<Kind>(i))), static_cast<Kind>(i));
  EXPECT_EQ(name(Kind::kSmallBlocks), "small-blocks");
  EXPECT_FALSE(find_kind(""));
}

}  // namespace
}  // namespace warpwise::report
