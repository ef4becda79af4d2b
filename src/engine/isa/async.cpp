// Barriers in memory, and asynchronous copies.
//
// A cp.async leaves its destination unset when it is issued and delivers when it is waited for, so both a read that
// comes too early and a copy that does are seen. A bulk copy delivers at once; only its barrier orders it.
#include <algorithm>
#include <bit>

#include "engine/execute/access.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/opcodes.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>, kLong = kTypeOf<uint64_t>;

// The eight bytes of an mbarrier, whose layout PTX leaves to the machine.
struct BarrierState {
  uint64_t phase : 1, expected : 20, pending : 21;
  int64_t bytes_due : 22;
};

// Reports neighbouring lanes that use the same barrier in one event, which costs observers no more than one lane would.
class BarrierEvents {
 public:
  explicit BarrierEvents(Warp& warp) : warp_(warp) {}

  void turn_to(uint64_t key) {
    if (key != key_) flush();
    key_ = key;
  }
  void arrive(unsigned lane) { arrived_ |= lane_bit(lane); }
  void pass(unsigned lane) { passed_ |= lane_bit(lane); }
  void end_phase() {
    flush();
    warp_.block->notify_sync(&BlockObserver::on_phase_end, key_);
  }
  void flush() {
    if (arrived_ != 0) warp_.block->notify_sync(&BlockObserver::on_arrive, key_, warp_.index, arrived_);
    if (passed_ != 0) warp_.block->notify_sync(&BlockObserver::on_pass, key_, warp_.index, passed_);
    arrived_ = passed_ = 0;
  }

 private:
  Warp& warp_;
  uint64_t key_ = 0;
  LaneMask arrived_ = 0, passed_ = 0;
};

// One lane's view of a barrier. Its own accesses are not announced: they are what orders the others.
class MemoryBarrier {
 public:
  MemoryBarrier(const Op& op, Warp& warp, unsigned lane, uint64_t address, BarrierEvents& events,
                bool initialises = false)
      : warp_(warp), lane_(lane), events_(events) {
    events.turn_to(kSharedWindow | static_cast<uint32_t>(address));
    Request request{AccessKind::kAtomic, Space::kShared, 8, lane_bit(lane), {}};
    request.addresses[lane] = address;
    for (const Access& access : resolve(op, warp, request)) {
      if (initialises) access.storage->mark_set(access.base, 8);
      if (is_set(access)) {
        state_ = reinterpret_cast<BarrierState*>(access.storage->bytes() + access.base);
      } else {
        const OriginId origin = read_datum(op, warp, access, lane).get(0, 8).unset.origin;
        warp.block->report({.kind = FaultKind::kUnsetBranch, .site = op.site, .lanes = request.lanes, .origin = origin},
                           warp);
      }
    }
  }

  void initialise(uint32_t count) { *state_ = {0, count, count, 0}; }
  void drop(uint32_t count) { state_->expected -= count; }

  // Returns the state before, as a token.
  uint64_t update(int32_t arrivals, int32_t bytes_due, bool releases) {
    const auto token = std::bit_cast<uint64_t>(*state_);
    if (releases) events_.arrive(lane_);
    state_->bytes_due += bytes_due;
    state_->pending -= arrivals;
    ++warp_.block->effects;
    if (state_->pending == 0 && state_->bytes_due == 0) {
      *state_ = {state_->phase ^ 1U, state_->expected, state_->expected, 0};
      events_.end_phase();
    }
    return token;
  }

  // A barrier that has faulted lets everyone through.
  bool has_passed(uint64_t phase) {
    if (state_ != &stand_in_ && state_->phase == (phase & 1)) return false;
    events_.pass(lane_);
    return true;
  }

 private:
  Warp& warp_;
  unsigned lane_;
  BarrierEvents& events_;
  BarrierState stand_in_{}, *state_ = &stand_in_;
};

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

// Delivers the lanes' pending copies, but for their latest `spared` groups. With -1, uncommitted ones too.
void deliver_copies(Warp& warp, LaneMask lanes, int32_t spared) {
  for (PendingCopy& copy : warp.pending_copies) {
    Request to{AccessKind::kStore, Space::kShared, copy.op->node->mode, 0, copy.to};
    for (unsigned lane : EachLane(copy.lanes & lanes)) {
      if (static_cast<int32_t>(warp.committed_groups[lane] - copy.group[lane]) > spared) to.lanes |= lane_bit(lane);
    }
    if (to.lanes != 0) store_data(*copy.op, warp, to, *copy.data);
    copy.lanes &= ~to.lanes;
  }
  std::erase_if(warp.pending_copies, [](const PendingCopy& copy) { return copy.lanes == 0; });
}

// Inputs: the address, a count or a phase, and a number of bytes.
void run_barrier(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  if (node.mode == kCopiesArrive) deliver_copies(warp, lanes, -1);
  BarrierEvents events(warp);
  for (unsigned lane : EachLane(lanes)) {
    MemoryBarrier barrier(op, warp, lane, warp.read(node.inputs[0], lane) + op.displacement, events,
                          node.mode == kInit);
    const uint64_t count = warp.read(node.inputs[1], lane);
    const auto bytes = static_cast<int32_t>(warp.read(node.inputs[2], lane));
    uint64_t result = 0;
    if (node.mode == kInit) {
      barrier.initialise(count);
    } else if (node.mode == kTest || node.mode == kTry) {
      result = barrier.has_passed(count) ? 1 : 0;
    } else if (node.mode != kInvalidate) {
      if (node.mode == kArriveAndDrop) barrier.drop(count);
      result =
          barrier.update(static_cast<int32_t>(count), node.mode == kComplete ? -bytes : bytes, node.mode != kExpect);
    }
    for (Reg output : node.outputs) warp.put(output, lane, {result, {}});
  }
  events.flush();
  warp.block->accesses.forget_latest();
}

void emit_barrier(Decoder& d, BarrierAction action, size_t address, std::vector<Reg> outputs, Reg count, Reg bytes) {
  d.take_space();
  d.take("b64");
  take_order(d, Order::kAcquireRelease);
  d.access(run_barrier, Role::kLoad, d.address(address, Space::kShared), std::move(outputs), {count, bytes}).mode =
      action;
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

// Of a copy that reads fewer bytes than it writes.
void load_prefixes(const Op& op, Warp& warp, const Request& whole, Reg counts, Data& data) {
  Data bytes;
  for (uint32_t at = 0; at < whole.width; ++at) {
    Request request{AccessKind::kLoad, whole.space, 1, 0, whole.addresses};
    for (unsigned lane : EachLane(whole.lanes)) {
      request.addresses[lane] += at;
      if (at < warp.read(counts, lane)) request.lanes |= lane_bit(lane);
    }
    if (request.lanes == 0) return;
    load_data(op, warp, request, bytes);
    for (unsigned lane : EachLane(request.lanes)) data[lane].put(at, 1, bytes[lane].get(0, 1));
  }
}

// Inputs: the source, the destination, and how many bytes to read. The mode is how many to write.
void run_copy(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  PendingCopy copy{&op, lanes, {}, warp.committed_groups, std::make_unique<Data>()};
  Request whole = request_of(op, warp, lanes, AccessKind::kLoad, node.mode), partial = whole;
  for (unsigned lane : EachLane(lanes)) {
    copy.to[lane] = warp.read(node.inputs[1], lane);
    (warp.read(node.inputs[2], lane) >= node.mode ? partial : whole).lanes &= ~lane_bit(lane);
  }
  load_data(op, warp, whole, *copy.data);
  load_prefixes(op, warp, partial, node.inputs[2], *copy.data);

  copy.lanes = 0;
  for (const Access& access : resolve(op, warp, {AccessKind::kStore, Space::kShared, node.mode, lanes, copy.to})) {
    announce(*warp.block, access);
    for (unsigned lane : EachLane(access.lanes))
      access.storage->mark_unwritten(access.base + access.offsets[lane], node.mode);
    copy.lanes |= access.lanes;
  }
  warp.pending_copies.push_back(std::move(copy));
}

// Inputs: the global address, the shared address, the size, perhaps the barrier. The mode is 1 for a copy to global.
void run_bulk_copy(const Op& op, Warp& warp, LaneMask lanes) {
  const Node& node = *op.node;
  Data data;
  BarrierEvents events(warp);
  for (unsigned lane : EachLane(lanes)) {
    Request global = request_of(op, warp, lane_bit(lane), AccessKind::kLoad, 16), shared = global;
    shared.space = Space::kShared;
    shared.addresses[lane] = warp.read(node.inputs[1], lane);
    Request &from = node.mode == 0 ? global : shared, &to = node.mode == 0 ? shared : global;
    to.kind = AccessKind::kStore;
    const auto size = static_cast<int32_t>(warp.read(node.inputs[2], lane) % (1 << 20));
    for (int32_t at = 0; at < size; at += 16, from.addresses[lane] += 16, to.addresses[lane] += 16) {
      load_data(op, warp, from, data);
      store_data(op, warp, to, data);
    }
    if (node.mode == 0) MemoryBarrier(op, warp, lane, warp.read(node.inputs[3], lane), events).update(0, -size, true);
  }
  events.flush();
}

// A shared address, displacement included.
Reg shared_operand(Decoder& d, size_t index) {
  const Address address = d.address(index, Space::kShared);
  const Reg sum = d.temporary(64);
  if (d.bits(address.base) <= 32) change_cell_size(d, sum, address.base, false);
  add_wide(d, sum, d.bits(address.base) <= 32 ? sum : address.base, d.constant(address.displacement, 64));
  return sum;
}

void bulk_copy(Decoder& d) {
  if (d.has("tensor")) d.refuse();
  if (d.has("prefetch") || d.has("commit_group") || d.has("wait_group")) return d.ignore_prefixed("");
  const Space to = d.take_space(), from = d.take_space();
  const bool to_global = to == Space::kGlobal;
  if (to == from || !d.take(to_global ? "bulk_group" : "mbarrier::complete_tx::bytes")) d.refuse();
  std::vector<Reg> inputs = {shared_operand(d, to_global ? 1 : 0), d.input(2, kWord)};
  if (!to_global) inputs.push_back(shared_operand(d, 3));
  d.access(run_bulk_copy, to_global ? Role::kStore : Role::kLoad, d.address(to_global ? 0 : 1, Space::kGlobal), {},
           inputs)
      .mode = to_global ? 1 : 0;
}

void run_commit(const Op&, Warp& warp, LaneMask lanes) {
  for (unsigned lane : EachLane(lanes)) ++warp.committed_groups[lane];
}
void run_wait(const Op& op, Warp& warp, LaneMask lanes) {
  deliver_copies(warp, lanes, static_cast<int32_t>(op.node->mode));
}
uint64_t size_unless_ignored(const uint64_t* in, uint32_t size) { return in[0] != 0 ? 0 : size; }

void cp(Decoder& d) {
  if (!d.take("async") || d.has("reduce")) d.refuse();
  const bool hinted = d.has("L2::cache_hint");
  d.ignore_prefixed("L2::");
  if (d.take("bulk")) return bulk_copy(d);
  if (d.take("mbarrier") && d.take("arrive")) {
    return emit_barrier(d, kCopiesArrive, 0, {}, d.constant(d.take("noinc") ? 1 : 0, 32), d.constant(0, 32));
  }
  if (const auto action = d.take_any({"commit_group", "wait_group", "wait_all"})) {
    d.site().cost = Cost::kInteger;
    d.emit(action == 0 ? run_commit : run_wait, {}, {}, Flow::kClean).mode = action == 1 ? d.operand(0).bits : ~0U;
    return;
  }
  const uint64_t size = d.operand(2).bits;
  if (!d.take_any({"ca", "cg"}) || d.take_space() != Space::kShared || d.take_space() != Space::kGlobal || size > 16)
    d.refuse();
  Reg count = d.constant(size, 32);
  if (d.operand_count() > (hinted ? 4 : 3)) {
    const ptx::Operand& operand = d.operand(3);
    const bool is_predicate =
        operand.kind == ptx::Operand::Kind::kRegister && d.site().function->registers[operand.index].bits == 1;
    count = is_predicate ? d.temporary(32) : d.input(3, kWord);
    if (is_predicate) d.scalar(size_unless_ignored, count, {d.input(3, kTypeOf<bool>)}, size);
  }
  d.access(run_copy, Role::kLoad, d.address(1, Space::kGlobal), {}, {shared_operand(d, 0), count}).mode = size;
}

constexpr Opcode kOpcodes[] = {
    {"mbarrier", Operation::kMemoryBarrier, Cost::kBarrier, mbarrier},
    {"cp", Operation::kAsyncCopy, Cost::kMemory, cp},
};

}  // namespace

std::span<const Opcode> async_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
