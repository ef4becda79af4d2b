#include "fixture.hpp"

namespace warpwise::core {
namespace {

using Access = LibraryOperand::Access;

class LibraryCallTest : public CoreTest {
 protected:
  // Adds 1 to every `step`th of `count` integers.
  static LibraryCall increment(uint64_t address, uint64_t count, uint64_t step, Access access = Access::kUpdate) {
    return {.operands = {{"x", access, address, sizeof(int), {{count, step * sizeof(int)}}}},
            .compute = [=](const LibraryRun& run) {
              for (uint64_t i = 0; i < count; ++i) ++run.at<int>(0)[i * step];
            }};
  }
  void run(LibraryCall command) { submit(call, nullptr, std::move(command)); }
  void set(uint64_t address, uint32_t value) { transfer(call, store(address, value), std::nullopt); }
};

TEST_F(LibraryCallTest, GapsAreNeitherJudgedNorSet) {
  const uint64_t x = allocate(12);
  set(x, 4);
  set(x + 8, 6);
  run(increment(x, 2, 2));
  EXPECT_EQ(read(x), 5);
  EXPECT_EQ(read(x + 8), 7);
  EXPECT_EQ(reporter.alarms, Kinds{});
  run(increment(x, 3, 1));
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kUninitialized});
}

TEST_F(LibraryCallTest, OutputsBecomeSet) {
  std::vector<uint64_t> set_bytes;
  for (uint64_t at = 0; at < 64; ++at) {
    const uint64_t x = allocate(64);  // A buffer is reported only once.
    run({.operands = {{"x", Access::kWrite, x, 1, {{2, 16}, {2, 2}, {2, 6}, {2, 30}}}}, .compute = [](auto&) {}});
    reporter.alarms.clear();
    run({.operands = {{"x", Access::kRead, x + at}}, .compute = [](auto&) {}});
    if (reporter.alarms.empty()) set_bytes.push_back(at);
  }
  EXPECT_EQ(set_bytes, (std::vector<uint64_t>{0, 2, 6, 8, 16, 18, 22, 24, 30, 32, 36, 38, 46, 48, 52, 54}));
}

TEST_F(LibraryCallTest, AnOverrunIsOneMistake) {
  const uint64_t x = allocate(8);
  run(increment(x, 3, 1, Access::kWrite));
  run(increment(x, 2, 1));
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kOutOfBounds});
}

TEST_F(LibraryCallTest, OnlyItsTriangleIsRead) {
  const uint64_t a = allocate(12);
  set(a, 1);
  set(a + 8, 1);
  const auto first_row = [](uint64_t) { return LibraryOperand::Span{0, 1}; };
  run({.operands = {{"A", Access::kRead, a, 4, {{2, 4}, {2, 8}}, first_row}}, .compute = [](auto&) {}});
  EXPECT_EQ(reporter.alarms, Kinds{});
}

TEST_F(LibraryCallTest, AHostPointerIsNotFollowed) {
  int value = 1;
  run(increment(address_of(&value), 1, 1));
  EXPECT_EQ(value, 1);
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kHostPointer});
}

TEST_F(LibraryCallTest, AGraphRunsItEachTime) {
  const uint64_t x = allocate();
  set(x, 0);
  Graph graph(process.handles);
  graph.add(increment(x, 1, 1), {}, {});
  Executable executable(process.handles, graph, device.streams);
  for (int i = 0; i < 3; ++i) executable.launch(call, *device.streams.legacy);
  EXPECT_EQ(read(x), 3);
}

TEST_F(LibraryCallTest, UnorderedStreamsAreReported) {
  const uint64_t x = allocate();
  const auto first = device.streams.create(false), second = device.streams.create(false);
  submit(call, *first, store(x, 1));
  submit(call, *second, increment(x, 1, 1));
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kMissingSync});
}

}  // namespace
}  // namespace warpwise::core
