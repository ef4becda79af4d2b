#include "checks/race/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpwise::checks {
namespace {

// How the kernel's code tries to hand data over.
struct Handover {
  explicit Handover(const engine::Kernel& kernel) {
    for (const engine::Site& site : kernel.sites) {
      const bool fence = site.facts.is(engine::Operation::kFence);
      if (site.order == engine::Order::kWeak || site.facts.is(engine::Operation::kMemoryBarrier)) continue;
      polls |= site.decides_branch;
      narrow_fence |= fence && site.scope < engine::Scope::kDevice;
      narrow_atomic |= !fence && site.scope < engine::Scope::kDevice && !site.facts.has(engine::Modifier::kShared);
    }
  }
  bool polls = false, narrow_fence = false, narrow_atomic = false;
};

std::string advise_on_blocks(const Race& race, const Handover& handover, bool shares_element) {
  const Record &a = race.sides[0].record, &b = race.sides[1].record;
  const bool strong = a.strong() && b.strong() && !race.among_volatiles;
  if (strong || (handover.polls && handover.narrow_atomic))
    return "the scope of an atomic here is one block: use the device-wide form, without _block";
  if (race.resets_counter)
    return "only the thread that drew the last ticket knows that the others are done: let that one reset the counter, "
           "or reset it between launches";
  if (handover.polls && handover.narrow_fence)
    return "__threadfence_block() orders nothing for another block: use __threadfence()";
  if (handover.polls) {
    return "make both accesses under the lock or on their own side of the flag, with __threadfence() before the flag "
           "is raised and after it is seen";
  }
  if (a.kind == engine::AccessKind::kAtomic || b.kind == engine::AccessKind::kAtomic)
    return "no barrier orders blocks: make this access atomic too, or move it to a launch of its own";
  return shares_element ? "several blocks write one element, and no barrier orders blocks: use an atomic, or let each "
                          "element have one writer"
                        : "no barrier orders blocks: write to a second buffer, or split the kernel in two";
}

}  // namespace

std::string advise_on(const engine::Kernel& kernel, const Race& race, bool shares_element) {
  const Record &a = race.sides[0].record, &b = race.sides[1].record;
  if (race.in_handshake) {
    return a.writes() && b.writes() && a.site == b.site
               ? "a lock that is released twice may be freed under its next holder: let one thread release it"
               : "put __syncthreads() between giving the flag its first value and waiting on it, and release a lock "
                 "only once";
  }
  if (race.equal_values) return "to make it certain, let one thread store, or use an atomic";
  const bool between_blocks = race.distance() == Race::Distance::kBlocks;
  if (race.lacks_acquire) {
    return fmt::format(
        "the flag is read without acquiring what was released there: put {}() after the wait, or read the flag with "
        "memory_order_acquire",
        between_blocks ? "__threadfence" : "__threadfence_block");
  }
  const Handover handover(kernel);
  if (between_blocks) return advise_on_blocks(race, handover, shares_element);
  if (shares_element && !handover.polls)
    return "several threads write one element, which no barrier mends: use an atomic, or let each element have one "
           "writer";
  if (race.distance() == Race::Distance::kLanes)
    return "the lanes of a warp need not run in lockstep: put __syncwarp() between the two accesses";
  return handover.polls ? "put __syncthreads() between the two accesses; or, if a flag or a lock is to order them, "
                          "__threadfence_block() before it is raised and after it is seen"
                        : "put __syncthreads() between the two accesses";
}

}  // namespace warpwise::checks
