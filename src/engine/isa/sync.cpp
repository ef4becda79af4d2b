// Barriers, fences and time.
#include <atomic>

#include "engine/execute/grid.hpp"
#include "engine/isa/async.hpp"

namespace warpwise::engine {
namespace {

template <bool AlwaysAligned>
void barrier(Decoder& d) {
  if (d.take("warp")) return warp_barrier(d);
  if (d.take("cluster")) return cluster_barrier(d);
  d.take("cta");
  uint32_t mode = d.take("aligned") || AlwaysAligned ? uint32_t{kBarrierAligned} : 0;
  const auto kind = d.take_any({"sync", "arrive", "red"});
  if (!kind) d.refuse();
  if (*kind == 1) mode |= kBarrierArriveOnly;
  std::vector<Reg> outputs;
  size_t end = d.operand_count();
  Reg vote = d.constant(0, 1);
  if (*kind == 2) {
    mode |= kBarrierCount << d.take_any({"popc", "and", "or"}).value_or(0);
    outputs.push_back(d.output(0, d.take_type()));
    vote = d.input(--end, kTypeOf<bool>);
  }
  const size_t first = outputs.size();
  const Reg number = d.input(first, kTypeOf<uint32_t>);
  const Reg count = first + 1 < end ? d.input(first + 1, kTypeOf<uint32_t>) : d.constant(0, 32);
  Node& node = d.emit(nullptr, std::move(outputs), {number, count, vote}, Flow::kClean);
  node.control = Control::kBarrier;
  node.mode = mode;
}

void run_fence(const Op& op, Warp& warp, LaneMask lanes) {
  if (op.site->scope >= Scope::kDevice) std::atomic_thread_fence(std::memory_order_seq_cst);
  warp.block->notify_sync(&BlockObserver::on_fence, *op.site, warp.index, lanes);
}

void fence(Decoder& d) {
  if (d.has("proxy") || d.has("mbarrier_init")) return proxy_fence(d);
  d.ignore_prefixed("sync_restrict");
  take_order(d, Order::kAcquireRelease);
  d.emit(run_fence, {}, {}, Flow::kClean);
}

void run_sleep(const Op& op, Warp& warp, LaneMask lanes) {
  warp.waited_ticks += warp.cells<uint32_t>(op.at[0])[first_lane(lanes)];
}

void nanosleep(Decoder& d) { d.emit(run_sleep, {}, {d.input(0, d.take_type())}, Flow::kClean); }

// One tick, a cycle or a nanosecond, for each instruction. Time runs ever faster for a warp that keeps looking at it,
// so that a kernel which idles for seconds does not take minutes. The mode is a shift.
void run_clock(const Op& op, Warp& warp, LaneMask lanes) {
  warp.waited_ticks += 1 + ++warp.clock_reads / 16;
  const uint64_t ticks = warp.block->grid->start_ticks + warp.instructions + warp.waited_ticks;
  for (unsigned lane : EachLane(lanes)) warp.write(op.node->outputs[0], lane, ticks >> op.node->mode);
}

// Launches never overlap, so a dependent grid has nothing to wait for.
void griddepcontrol(Decoder& d) { d.take_any({"wait", "launch_dependents"}); }

constexpr Opcode kOpcodes[] = {
    {"bar", Operation::kBarrier, Cost::kBarrier, barrier<true>},
    {"barrier", Operation::kBarrier, Cost::kBarrier, barrier<false>},
    {"fence", Operation::kFence, Cost::kFence, fence},
    {"membar", Operation::kFence, Cost::kFence, fence},
    {"nanosleep", Operation::kSleep, Cost::kInteger, nanosleep},
    {"griddepcontrol", Operation::kGridDependency, Cost::kInteger, griddepcontrol},
};

}  // namespace

void emit_fixed_barrier(Decoder& d, uint32_t mode) {
  Node& node = d.emit(nullptr, {}, {d.constant(0, 32), d.constant(0, 32), d.constant(0, 1)}, Flow::kClean);
  node.control = Control::kBarrier;
  node.mode = mode;
}

Reg read_clock(Decoder& d, std::string_view name, unsigned bits) {
  if (!name.starts_with("%clock") && !name.starts_with("%globaltimer")) {
    throw Unsupported("the special register `" + std::string(name) + "`");
  }
  const Reg to = d.temporary(bits);
  Node& node = d.emit(run_clock, {to}, {}, Flow::kClean);
  node.mode = name.ends_with("_hi") ? 32 : 0;
  node.role = Role::kClock;
  return to;
}

std::span<const Opcode> sync_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
