// Barriers in memory.
#include <bit>

#include "engine/execute/memory_barrier.hpp"
#include "engine/isa/async.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>, kLong = kTypeOf<uint64_t>;

enum BarrierAction : uint8_t {
  kInit,
  kInvalidate,
  kArrive,
  kArriveAndDrop,
  kExpect,
  kComplete,
  kTest,
  kTry,
  kCopiesArrive
};

// Inputs: the address, a count or a phase, and a number of bytes. Returns the result.
uint64_t act(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  const unsigned lane = first_lane(lanes), times = lane_count(lanes);
  const Transfer user(op, warp, lanes);
  MemoryBarrier barrier(user, node.space, warp.read(node.inputs[0], lane) + op.displacement, node.mode == kInit);
  const uint64_t count = warp.read(node.inputs[1], lane), bytes = warp.read(node.inputs[2], lane) * times;
  switch (node.mode) {
    case kTest:
    case kTry:
      return barrier.has_passed(count) ? 1 : 0;
    case kCopiesArrive: {
      AsyncEvent event = event_of(AsyncEvent::Kind::kTrackCopies, op, warp, lanes);
      event.barrier = barrier.key();
      announce(*warp.block, event);
      [[fallthrough]];
    }
    case kArrive:
    case kArriveAndDrop:
      return barrier.arrive(count * times, bytes, node.mode == kArriveAndDrop);
    case kInit:
      barrier.initialise(count);
      break;
    case kExpect:
      barrier.expect(bytes);
      break;
    case kComplete:
      barrier.deliver(bytes);
      break;
    default:
      break;
  }
  return 0;
}

void run_barrier(const Op& op, Warp& warp, LaneMask lanes) {
  while (lanes != 0 && !warp.block->ended) {
    const LaneMask alike = lanes_alike(*op.node, warp, lanes);
    const uint64_t result = act(op, warp, alike);
    for (const Reg output : op.node->outputs) {
      const Register& reg = warp.code->registers[output];
      warp.unset.clear(reg, alike);
      if (reg.bits == 1) write_predicate(warp, reg.place, alike, result != 0 ? kAllLanes : 0);
      for (const unsigned lane : EachLane(reg.bits == 1 ? 0 : alike)) warp.write_at(reg.place, reg.bits, lane, result);
    }
    lanes &= ~alike;
  }
  warp.block->accesses.forget_latest();
}

void emit_barrier(Decoder& d, BarrierAction action, size_t address, std::vector<Reg> outputs, Reg count, Reg bytes) {
  const Space space = d.take_space();
  d.take("b64");
  take_order(d, Order::kAcquireRelease);
  d.access(run_barrier, Role::kLoad, d.address(address, space), std::move(outputs), {count, bytes}).mode = action;
}

uint64_t pending_count(const uint64_t* in, uint32_t) { return std::bit_cast<BarrierState>(in[0]).pending; }

void mbarrier(Decoder& d) {
  if (d.take("pending_count")) {
    d.scalar(pending_count, d.output(0, kWord), {d.input(1, d.take_type())});
    return;
  }
  const auto word =
      d.take_any({"init", "inval", "arrive", "arrive_drop", "expect_tx", "complete_tx", "test_wait", "try_wait"});
  if (!word) d.refuse();
  d.site().async = Async::kBarrier;
  const auto action = static_cast<BarrierAction>(*word);
  const Reg zero = d.constant(0, 32);
  if (action == kInit || action == kInvalidate)
    return emit_barrier(d, action, 0, {}, action == kInit ? d.input(1, kWord) : zero, zero);
  if (action == kExpect || action == kComplete) return emit_barrier(d, action, 0, {}, zero, d.input(1, kWord));
  if (action == kTest || action == kTry) {
    return emit_barrier(d, action, 1, {d.output(0, kTypeOf<bool>)}, d.input(2, d.take("parity") ? kWord : kLong), zero);
  }
  d.take("noComplete");
  const bool expects = d.take("expect_tx");
  const Reg third = d.operand_count() > 2 ? d.input(2, kWord) : d.constant(1, 32);
  emit_barrier(d, action, 1, {d.output(0, kLong)}, expects ? d.constant(1, 32) : third, expects ? third : zero);
}

constexpr Opcode kOpcodes[] = {{"mbarrier", Operation::kMemoryBarrier, Cost::kBarrier, mbarrier}};

}  // namespace

LaneMask lanes_alike(const Node& node, const Warp& warp, LaneMask lanes) {
  for (const Reg input : node.inputs) {
    const Register& reg = warp.code->registers[input];
    if (reg.home == Register::Home::kBlock) continue;
    const uint64_t first = warp.read_at(reg.place, reg.bits, first_lane(lanes));
    for (const unsigned lane : EachLane(lanes)) {
      if (warp.read_at(reg.place, reg.bits, lane) != first) lanes &= ~lane_bit(lane);
    }
  }
  return lanes;
}

void arrive_after_copies(Decoder& d) {
  d.site().async = Async::kBarrier;
  emit_barrier(d, kCopiesArrive, 0, {}, d.constant(d.take("noinc") ? 1 : 0, 32), d.constant(0, 32));
}

std::span<const Opcode> mbarrier_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
