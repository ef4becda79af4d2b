// Brings together the lanes that a warp collective's mask names. They may arrive at different times, and at different
// copies of the same instruction.
#include <algorithm>

#include "engine/execute/block.hpp"

namespace warpwise::engine {
namespace {

const uint32_t* masks_of(const Warp& warp, const Op& op) {
  return warp.cells<uint32_t>(warp.code->registers[op.node->inputs[0]].place);
}

void execute(const Op& op, Warp& warp, LaneMask lanes) {
  warp.store_lanes &= ~lanes;
  if (warp.unset.any()) return run_carefully(op, warp, lanes);
  op.run(op, warp, lanes);
}

bool same_operation(const Node& a, const Node& b) {
  return a.run == b.run && a.scalar == b.scalar && a.mode == b.mode &&
         a.outputs.size() + a.inputs.size() <= Op::kOperands;
}

}  // namespace

bool Block::meets_at_once(Warp& warp, const Step& step, LaneMask lanes) {
  const uint32_t* masks = masks_of(warp, *step.end);
  LaneMask named = 0, strangers = 0;
  if (code.registers[step.end->node->inputs[0]].home == Register::Home::kBlock) {
    named = masks[0];
    strangers = lanes & ~named;
  } else {
    for (unsigned lane : EachLane(lanes)) {
      named |= masks[lane];
      strangers |= lane_bit(lane) & ~masks[lane];
    }
  }
  if (strangers != 0) {
    const LaneMask mask = masks[first_lane(strangers)];
    report({.kind = FaultKind::kLaneNotInMask, .site = step.end->site, .lanes = strangers, .mask = mask}, warp);
  } else if ((named & warp.live & ~lanes) != 0) {
    warp.exit_store_lanes = 0;
    return false;
  }
  execute(*step.end, warp, lanes);
  return true;
}

// Runs every collective whose members have all arrived or exited. With `force`, when the block can move no other way,
// runs one that is incomplete.
bool Block::resolve_collectives(Warp& warp, bool force) {
  const Op* ops[kLanes];
  LaneMask waiting = 0;
  for (const Group& group : std::span(warp.groups.data(), warp.group_count)) {
    if (group.state != Group::State::kAtCollective) continue;
    waiting |= group.lanes;
    for (unsigned lane : EachLane(group.lanes)) ops[lane] = code.steps[group.step].end;
  }
  for (LaneMask left = waiting; left != 0;) {
    const Op& op = *ops[first_lane(left)];
    const LaneMask mask = masks_of(warp, op)[first_lane(left)];
    LaneMask party = 0;
    for (unsigned lane : EachLane(left)) {
      const bool alike = ops[lane] == &op || same_operation(*ops[lane]->node, *op.node);
      if (alike && masks_of(warp, *ops[lane])[lane] == mask) party |= lane_bit(lane);
    }
    left &= ~party;
    Fault fault{.kind = FaultKind::kMaskNotMet, .site = op.site, .lanes = party, .mask = mask};
    fault.missing = mask & warp.live & ~party;
    if (fault.missing != 0 && !force) continue;
    if (fault.missing == 0 && (mask & warp.exit_store_lanes) != 0 && warp.went_round(kernel, op.site->basic_block)) {
      fault.kind = FaultKind::kMaskSkipped;
      fault.missing = mask & warp.exit_store_lanes;
    }
    warp.depth = warp.calls[first_lane(party)].size();
    if (fault.missing != 0) report(fault, warp);
    meet(warp, party);
    if (force) return true;
  }
  return false;
}

// Runs the collective that these waiting lanes have agreed on, and readies them.
void Block::meet(Warp& warp, LaneMask lanes) {
  std::vector<std::pair<const Op*, LaneMask>> parts;
  for (uint32_t at = warp.group_count; at-- > 0;) {
    Group& group = warp.groups[at];
    const LaneMask members = group.lanes & lanes;
    if (members == 0) continue;
    parts.emplace_back(code.steps[group.step].end, members);
    const Group ready{code.steps[group.step].next, members, group.depth};
    if (members == group.lanes) {
      group = ready;
    } else {
      group.lanes &= ~members;
      warp.add(ready);
    }
  }
  const Op& model = *parts[0].first;
  if (std::ranges::all_of(parts, [&](const auto& part) { return part.first == &model; }))
    return execute(model, warp, lanes);

  Node node = *model.node;
  size_t operand = 0;
  for (auto* operands : {&node.outputs, &node.inputs}) {
    for (Reg& reg : *operands) reg = code.stand_in(code.meeting_scratch, operand++, reg);
  }
  const auto copy = [&](const std::vector<Reg>& to, const std::vector<Reg>& from, LaneMask members) {
    for (size_t at = 0; at < to.size(); ++at) {
      for (unsigned lane : EachLane(members)) warp.put(to[at], lane, warp.get(from[at], lane));
    }
  };
  for (const auto& [op, members] : parts) copy(node.inputs, op->node->inputs, members);
  execute(code.lay_out(node, *model.site), warp, lanes);
  for (const auto& [op, members] : parts) copy(op->node->outputs, node.outputs, members);
}

}  // namespace warpwise::engine
