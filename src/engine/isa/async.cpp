// cp.async, and the groups and fences that all asynchronous operations have. Each copy is made at once
// (execute/async_event.hpp says why).
#include "engine/isa/async.hpp"

namespace warpwise::engine {
namespace {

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
  Request whole = request_of(op, warp, lanes, AccessKind::kLoad, node.mode), partial = whole;
  Request to{AccessKind::kStore, Space::kShared, node.mode, lanes, {}};
  for (unsigned lane : EachLane(lanes)) {
    to.addresses[lane] = warp.read(node.inputs[1], lane);
    (warp.read(node.inputs[2], lane) >= node.mode ? partial : whole).lanes &= ~lane_bit(lane);
  }
  Data data;
  load_data(op, warp, whole, data);
  if (partial.lanes != 0) load_prefixes(op, warp, partial, node.inputs[2], data);
  store_data(op, warp, to, data);
}

// The mode is the queue, plus 256 times the number of groups that a wait spares.
template <AsyncEvent::Kind Kind>
void run_event(const Op& op, Warp& warp, LaneMask lanes) {
  AsyncEvent event = event_of(Kind, op, warp, lanes);
  event.queue = static_cast<Queue>(op.node->mode % 256);
  event.spared = op.node->mode / 256;
  announce(*warp.block, event);
}

template <AsyncEvent::Kind Kind>
void emit_event(Decoder& d, Queue queue = {}, uint32_t spared = 0) {
  d.emit(run_event<Kind>, {}, {}, Flow::kClean).mode = static_cast<uint32_t>(queue) + 256 * spared;
}

uint64_t size_unless_ignored(const uint64_t* in, uint32_t size) { return in[0] != 0 ? 0 : size; }

void cp(Decoder& d) {
  if (!d.take("async")) d.refuse();
  if (d.take("bulk")) return d.take("tensor") ? tensor_copy(d) : bulk_copy(d);
  if (d.take("mbarrier") && d.take("arrive")) return arrive_after_copies(d);
  if (group_instruction(d, Queue::kCopies)) return;
  const bool hinted = d.has("L2::cache_hint");
  d.ignore_prefixed("L2::");
  const uint64_t size = d.operand(2).bits;
  if (!d.take_any({"ca", "cg"}) || d.take_space() != Space::kShared || d.take_space() != Space::kGlobal || size > 16)
    d.refuse();
  Reg count = d.constant(size, 32);
  if (d.operand_count() > (hinted ? 4 : 3)) {
    const ptx::Operand& operand = d.operand(3);
    const bool is_predicate =
        operand.kind == ptx::Operand::Kind::kRegister && d.site().function->registers[operand.index].bits == 1;
    count = is_predicate ? d.temporary(32) : d.input(3, kTypeOf<uint32_t>);
    if (is_predicate) d.scalar(size_unless_ignored, count, {d.input(3, kTypeOf<bool>)}, size);
  }
  d.site().async = Async::kCopy;
  d.access(run_copy, Role::kLoad, d.address(1, Space::kGlobal), {}, {shared_operand(d, 0), count}).mode = size;
}

constexpr Opcode kOpcodes[] = {{"cp", Operation::kAsyncCopy, Cost::kMemory, cp}};

}  // namespace

Reg shared_operand(Decoder& d, size_t index) {
  const Address address = d.address(index, Space::kShared);
  if (address.displacement == 0) return address.base;
  const Reg sum = d.temporary(64);
  if (d.bits(address.base) <= 32) change_cell_size(d, sum, address.base, false);
  add_wide(d, sum, d.bits(address.base) <= 32 ? sum : address.base, d.constant(address.displacement, 64));
  return sum;
}

bool group_instruction(Decoder& d, Queue queue) {
  using enum AsyncEvent::Kind;
  const auto action = d.take_any({"commit_group", "wait_group", "wait_all"});
  if (!action) return false;
  d.site().cost = Cost::kInteger;
  d.site().async = action == 0 ? Async::kCommit : Async::kWait;
  d.take("read");
  if (action != 1) emit_event<kCommit>(d, queue);
  if (action != 0) emit_event<kWait>(d, queue, action == 1 ? std::min<uint64_t>(d.operand(0).bits, 0xFFFF) : 0);
  return true;
}

// The others order paths of the hardware to one memory, of which we have only one.
void proxy_fence(Decoder& d) {
  if (d.has("async") || d.has("async::generic")) emit_event<AsyncEvent::Kind::kProxyFence>(d);
  d.ignore_prefixed("");
}

std::span<const Opcode> async_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
