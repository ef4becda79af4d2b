#include "fixture.hpp"

namespace warpwise::core {
namespace {

class GraphTest : public CoreTest {
 protected:
  Node& add(Command command, std::vector<Handle> after = {}) { return graph->add(std::move(command), {}, after); }
  std::shared_ptr<Executable> instantiate() { return call.make<Executable>(*graph, device.streams); }
  int run(Executable& executable) {
    executable.launch(call, *device.streams.legacy);
    return read(result);
  }

  const uint64_t cell = allocate(), result = allocate();
  std::shared_ptr<Graph> graph = call.make<Graph>();
};

TEST_F(GraphTest, NodesRunAfterTheirDependenciesWhateverTheOrderOfAdding) {
  Node& copy = add(move(result, cell));
  copy.dependencies.push_back(&add(store(cell, 5)));
  EXPECT_EQ(run(*instantiate()), 5);
  EXPECT_EQ(reporter.alarms, Kinds{});
}

TEST_F(GraphTest, BranchesAreNotOrdered) {
  add(store(cell, 5));
  add(move(result, cell));
  run(*instantiate());
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kMissingSync});
}

TEST_F(GraphTest, ACycleIsRefused) {
  Node& first = add(Nothing{});
  first.dependencies.push_back(&add(Nothing{}, {first.handle()}));
  EXPECT_EQ(status_of([&] { instantiate(); }), Status::kInvalidValue);
}

TEST_F(GraphTest, AnExecutableKeepsItsParametersUntilItIsUpdated) {
  Node& node = add(store(result, 1));
  const auto executable = instantiate();
  node.command = store(result, 2);
  EXPECT_EQ(run(*executable), 1);
  const auto wanted = graph->clone();
  ASSERT_FALSE(executable->graph->compare(*wanted));
  executable->graph->update(*wanted);
  EXPECT_EQ(run(*executable), 2);
  node.command = Nothing{};
  EXPECT_EQ(executable->graph->compare(*graph->clone())->node, node.handle());
}

TEST_F(GraphTest, CapturedWorkRunsOnlyWhenTheGraphIsLaunched) {
  submit(call, nullptr, store(result, 1));
  const auto stream = device.streams.create(false);
  process.captures.begin(*stream, graph, CaptureMode::kGlobal);
  submit(call, *stream, store(cell, 9));
  submit(call, *stream, move(result, cell));
  process.captures.end(*stream);
  EXPECT_EQ(read(result), 1);
  EXPECT_EQ(run(*instantiate()), 9);
  EXPECT_EQ(reporter.alarms, Kinds{});
}

TEST_F(GraphTest, ACaptureMustJoinItsSideStreams) {
  const auto origin = device.streams.create(false), side = device.streams.create(false);
  const auto fork = call.make<Event>(device);
  process.captures.begin(*origin, graph, CaptureMode::kGlobal);
  Captures::record(*origin, *fork);
  Captures::wait(*side, *fork);
  submit(call, *side, store(cell, 9));
  EXPECT_EQ(status_of([&] { process.captures.end(*origin); }), Status::kStreamCaptureUnjoined);
}

}  // namespace
}  // namespace warpwise::core
