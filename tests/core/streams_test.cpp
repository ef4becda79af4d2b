#include "fixture.hpp"

namespace warpwise::core {
namespace {

class StreamsTest : public CoreTest {
 protected:
  void produce_and_consume(
      Stream& producer, Stream& consumer, const std::function<void()>& between = [] {}) {
    submit(call, producer, store(cell, 7));
    between();
    submit(call, consumer, move(result, cell));
  }

  const uint64_t cell = allocate(), result = allocate();
  Stream& legacy = *device.streams.legacy;
};

TEST_F(StreamsTest, BlockingStreamsTakeTurnsWithTheLegacyStream) {
  produce_and_consume(legacy, *device.streams.create(true));
  EXPECT_EQ(read(result), 7);
  EXPECT_EQ(reporter.alarms, Kinds{});
}

TEST_F(StreamsTest, ANonBlockingStreamDoesNot) {
  produce_and_consume(legacy, *device.streams.create(false));
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kMissingSync});
}

TEST_F(StreamsTest, AnEventOrdersStreamsOfTwoDevices) {
  const auto producer = device.streams.create(false), consumer = peer.streams.create(false);
  const auto event = call.make<Event>(device);
  produce_and_consume(*producer, *consumer, [&] {
    record_event(call, event->handle(), producer->handle());
    submit(call, *consumer, WaitEvent{event});
  });
  EXPECT_EQ(reporter.alarms, Kinds{});
  EXPECT_EQ(status_of([&] { record_event(call, event->handle(), consumer->handle()); }),
            Status::kInvalidResourceHandle);
}

TEST_F(StreamsTest, WaitingForOneDeviceSaysNothingOfAnother) {
  produce_and_consume(*peer.streams.create(true), legacy, [&] { device.synchronize({}); });
  EXPECT_EQ(reporter.alarms, Kinds{report::Kind::kMissingSync});
}

TEST_F(StreamsTest, ACopyInTheLegacyStreamTakesItsTurnOnTheDeviceThatHasTheMemory) {
  submit(call, legacy, store(cell, 7));
  call.use_primary(peer);
  EXPECT_EQ(read(cell), 7);
  EXPECT_EQ(reporter.alarms, Kinds{});
}

TEST_F(StreamsTest, EachThreadHasAStreamOfItsOwn) {
  Thread other;
  const Handle own = pointer_to(kPerThreadStream);
  EXPECT_EQ(call.stream(own), call.stream(own));
  EXPECT_NE(Call(process, other, "").stream(own), call.stream(own));
}

TEST_F(StreamsTest, AHandleEndsWithItsContextAndNamesOneKindOfObject) {
  const Handle kept = call.hand_out(device.streams.create(true));
  const auto context = thread.contexts.emplace_back(device.create_context(0));
  const Handle ended = call.hand_out(device.streams.create(true));
  device.release(*context, {});
  EXPECT_EQ(status_of([&] { call.stream(ended); }), Status::kInvalidResourceHandle);
  EXPECT_EQ(status_of([&] { call.stream(kept); }), Status::kSuccess);
  EXPECT_EQ(status_of([&] { call.find<Event>(kept); }), Status::kInvalidResourceHandle);
  EXPECT_NE(process.buffers.live_allocation(cell), nullptr);
}

TEST_F(StreamsTest, TheDriverNeedsACurrentContext) {
  Thread fresh;
  EXPECT_EQ(status_of([&] { Call(process, fresh, "", Api::kDriver).stream(nullptr); }), Status::kInvalidContext);
}

TEST_F(StreamsTest, AMissingDeviceNamesTheOption) {
  EXPECT_EQ(status_of([&] { call.device(3); }), Status::kInvalidDevice);
  EXPECT_NE(reporter.remarks.find("--devices 4"), std::string::npos);
}

}  // namespace
}  // namespace warpwise::core
