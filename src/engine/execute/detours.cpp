#include "engine/execute/detours.hpp"

#include <algorithm>
#include <set>

#include "engine/execute/grid.hpp"
#include "engine/execute/unset.hpp"
#include "engine/shadow/unset_rules.hpp"

namespace warpwise::engine {
namespace {

// A loop whose bound is poison would run for billions of trips, after its fault has been reported.
constexpr uint32_t kUnsetBranches = 100000;

bool only_computes(const Kernel& kernel, const Step& step) {
  if (step.control == Control::kCall) {
    // The maths library keeps its rare paths in functions of their own.
    const Node& call = *step.end->node;
    const uint32_t entry = kernel.code->routines[call.callee].entry;
    if (!call.inputs.empty() || !kernel.code->steps[entry].end->site->function->name.starts_with("__internal_"))
      return false;
  } else if (step.control != Control::kJump && step.control != Control::kBranch) {
    return false;
  }
  return std::all_of(step.begin, step.end, [](const Op& op) {
    if (op.node->flow != Flow::kMemory) return !op.site->facts.is(Operation::kTrap);
    // A local array or an argument of the maths library's; the program's own stores could carry the choice outside.
    const bool of_library = op.node->space == Space::kGeneric && !op.site->has_user_line && !op.site->in_library();
    if (op.node->role == Role::kStore) return op.node->space == Space::kLocal || of_library;
    return op.site->facts.is(Operation::kLoad) || op.site->facts.is(Operation::kTexture);
  });
}

const Region* region_after(Block& block, uint32_t branch) {
  const auto [entry, added] = block.regions.try_emplace(branch);
  if (added) entry->second = find_region(block.kernel, branch);
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace

// Steps are in topological order, so the sides have met at the first step that no earlier one jumps past.
std::optional<Region> find_region(const Kernel& kernel, uint32_t branch) {
  const std::vector<Step>& steps = kernel.code->steps;
  Region region{branch, branch + 1};
  std::set<uint32_t> reached = {branch};
  for (uint32_t at = branch; at < region.join; ++at) {
    if (!reached.contains(at)) continue;
    if (at != branch && !only_computes(kernel, steps[at])) return std::nullopt;
    for (uint32_t successor : kernel.basic_blocks[at].successors) {
      if (successor <= branch) return std::nullopt;
      reached.insert(successor);
      region.join = std::max(region.join, successor);
    }
  }
  std::set<Reg> assigned;
  const auto is_inside = [&](uint32_t step) { return step > branch && step < region.join && reached.contains(step); };
  for (uint32_t at = branch + 1; at < region.join; ++at) {
    for (const Op& op : std::span(steps[at].begin, is_inside(at) ? steps[at].end : steps[at].begin))
      assigned.insert(op.node->outputs.begin(), op.node->outputs.end());
  }
  for (uint32_t at = 0; at < steps.size() && !assigned.empty(); ++at) {
    if (is_inside(at)) continue;
    for (const Op& op : std::span(steps[at].begin, steps[at].end + 1)) {
      for (Reg input : op.node->inputs) {
        if (assigned.erase(input) != 0) region.results.push_back(input);
      }
    }
  }
  return region;
}

LaneMask lanes_on_detour(const Warp& warp) {
  LaneMask lanes = 0;
  for (const Detour& detour : warp.detours) lanes |= detour.lanes;
  return lanes;
}

void examine_branch(Warp& warp, uint32_t step, LaneMask lanes) {
  const Op& op = *warp.code->steps[step].end;
  const Reg condition = op.node->inputs[0];
  const LaneMask unset = warp.unset_lanes(condition) & lanes;
  if (unset == 0) return;
  Block& block = *warp.block;
  Machine& machine = block.grid->machine;
  const OriginId from = warp.get(condition, first_lane(unset)).unset.origin;
  const Origin& origin = machine.origins()[from];
  // CUB and Thrust branch on the unused part of their own tiles, and know which results to keep.
  const bool may_defer = !origin.loaded_by_library && origin.source != Origin::Source::kRegister;
  if (const LaneMask fresh = unset & ~lanes_on_detour(warp); fresh != 0 && may_defer) {
    if (const Region* region = region_after(block, step))
      warp.detours.push_back({region, warp.depth, fresh, origin_computed(op, warp, first_lane(fresh), from)});
  }

  const auto detour = std::ranges::find_if(warp.detours, [&](const Detour& d) { return (d.lanes & unset) != 0; });
  uint32_t& count = detour != warp.detours.end() ? detour->unset_branches : warp.unset_branches;
  const bool endless = ++count % kUnsetBranches == 0 && machine.options().ends_unset_loops &&
                       origin.source < Origin::Source::kArithmetic && !op.site->in_library();
  if (endless) warp.detours.clear();
  require_set(op, warp, condition, lanes, FaultKind::kUnsetBranch);
  if (endless) block.abort(warp, DeviceError::kNone);
}

void end_detours(Warp& warp, uint32_t step, LaneMask lanes) {
  for (Detour& detour : warp.detours) {
    const Region& region = *detour.region;
    if (warp.depth != detour.depth || step != region.join) continue;
    for (Reg result : region.results) {
      for (unsigned lane : EachLane(detour.lanes & lanes))
        warp.unset.set(warp.code->registers[result], lane, {kEveryBit, detour.origin});
    }
    detour.lanes &= ~lanes;
  }
  std::erase_if(warp.detours, [](const Detour& detour) { return detour.lanes == 0; });
}

}  // namespace warpwise::engine
