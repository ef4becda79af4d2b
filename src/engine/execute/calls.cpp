// Calls and returns. Each routine has registers of its own, so only one that can be active twice saves them.
#include <algorithm>

#include "engine/execute/block.hpp"
#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/memory/addresses.hpp"

namespace warpwise::engine {
namespace {

constexpr uint32_t kDeepestCall = 2048;
constexpr uint32_t kArgumentBytes = 256;  // Kept free past a recursive frame, for the arguments of its own calls.
// On a GPU, a function that calls itself keeps a return address and at least one register beside its local variables.
// Its frame is often larger, so a recursion that fits here by a small margin may still fail there.
constexpr uint32_t kLeastSavedBytes = 16;

}  // namespace

void Block::clear_frame(Warp& warp, const Routine& routine, LaneMask lanes) const {
  if (routine.frame_bytes == routine.locals_begin || !grid->machine.options().tracks_definedness) return;
  for (unsigned lane : EachLane(lanes)) {
    const uint64_t frame = uint64_t{lane} * stack_bytes + local_frame(warp.read(code.frame, lane));
    warp.stacks->mark_unwritten(frame + routine.locals_begin, routine.frame_bytes - routine.locals_begin);
  }
}

void Block::call(Warp& warp, const Group& group) {
  const Op& op = *code.steps[group.step].end;
  const Node& node = *op.node;
  if (budget_ > 0) --budget_;
  if (node.inputs.empty()) return enter(warp, group, node.callee, group.lanes);
  require_set(op, warp, node.inputs[0], group.lanes, FaultKind::kUnsetAddress);
  for (LaneMask left = group.lanes; left != 0 && !ended;) {
    const uint64_t address = warp.read(node.inputs[0], first_lane(left));
    LaneMask lanes = 0;
    for (unsigned lane : EachLane(left)) lanes |= warp.read(node.inputs[0], lane) == address ? lane_bit(lane) : 0;
    left &= ~lanes;
    if (const auto routine = code.routine_at.find(address); routine != code.routine_at.end()) {
      enter(warp, group, routine->second, lanes);
    } else {
      // After a skipped load, the pointer is only that fault's consequence.
      const bool first_fault = grid->error == DeviceError::kNone;
      if (first_fault) report({.kind = FaultKind::kBadCall, .site = op.site, .lanes = lanes, .address = address}, warp);
      abort(warp, DeviceError::kIllegalAddress);
    }
  }
}

void Block::enter(Warp& warp, const Group& group, uint32_t number, LaneMask lanes) {
  const Op& op = *code.steps[group.step].end;
  const Routine& routine = code.routines[number];
  for (unsigned lane : EachLane(lanes)) {
    const uint64_t frame = warp.read(code.frame, lane) + frame_step(op.node->caller_frame_bytes);
    const uint32_t needed = local_frame(frame) + routine.frame_bytes + (code.recursive ? kArgumentBytes : 0);
    uint32_t hardware_bytes = warp.calls[lane].empty() ? 0 : warp.calls[lane].back().hardware_bytes;
    // The driver makes room for each function once, so only those that are already active count against the limit.
    const auto is_same = [&](const Warp::Call& call) { return call.routine == number; };
    if (code.recursive && std::ranges::any_of(warp.calls[lane], is_same))
      hardware_bytes += routine.frame_bytes - routine.locals_begin + kLeastSavedBytes;
    if (group.depth == kDeepestCall || needed > stack_bytes || hardware_bytes > grid->config.stack_bytes) {
      report({.kind = FaultKind::kStackOverflow, .site = op.site, .lanes = lanes, .call_depth = group.depth}, warp);
      return abort(warp, DeviceError::kStackOverflow);
    }
    warp.write(code.frame, lane, frame);
    warp.calls[lane].push_back({group.step, number, hardware_bytes});
    for (Reg reg : routine.saved) warp.saved[lane].push_back(warp.get(reg, lane));
  }
  clear_frame(warp, routine, lanes);
  warp.add({routine.entry, lanes, group.depth + 1});
}

void Block::leave(Warp& warp, const Group& group) {
  for (LaneMask left = group.lanes; left != 0;) {
    const Warp::Call call = warp.calls[first_lane(left)].back();
    const Step& step = code.steps[call.step];
    const std::vector<Reg>& saved = code.routines[call.routine].saved;
    Group part{step.next, 0, group.depth - 1};
    for (unsigned lane : EachLane(left)) {
      if (warp.calls[lane].back().step != call.step) continue;
      part.lanes |= lane_bit(lane);
      warp.calls[lane].pop_back();
      warp.write(code.frame, lane, warp.read(code.frame, lane) - frame_step(step.end->node->caller_frame_bytes));
      for (size_t at = saved.size(); at-- > 0; warp.saved[lane].pop_back()) {
        warp.put(saved[at], lane, warp.saved[lane].back());
      }
    }
    left &= ~part.lanes;
    warp.add(part);
  }
}

}  // namespace warpwise::engine
