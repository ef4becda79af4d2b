// ptxas moves each instruction as early as its inputs allow, so a stretch takes as long as its longest chain of
// dependent instructions. Barriers, branches and stores that may alias a later load hold things in place.
#include "perf/code/schedule.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace warpwise::perf {
namespace {

using engine::Cost;
using engine::Facts;
using engine::Modifier;
using engine::Operation;
using engine::Site;

// A warp issues at most one instruction a cycle, and one every other cycle to most units.
constexpr double kTurnsPerInstruction = 1.5;
// Only for deciding which of two chains is the longer.
constexpr double kTypicalWaitCycles = 200;

Path later(const Path& a, const Path& b) {
  const auto length = [](const Path& of) { return of.cycles + of.waits * kTypicalWaitCycles; };
  return length(a) < length(b) ? b : a;
}

class Chains {
 public:
  explicit Chains(const device::Speed& speed) : speed_(speed) {}

  void add(const Step& step, double unrolling) {
    const Site& site = step.site;
    const Facts& facts = site.facts;
    Path time = earliest_;
    for (const uint32_t index : facts.inputs) time = later(time, ready_[index]);
    const bool orders = site.cost == Cost::kBarrier || site.cost == Cost::kFence;
    if (orders) time = later(time, end_);

    const bool accesses = site.cost == Cost::kMemory || site.cost == Cost::kAtomic;
    const bool shared = facts.has(Modifier::kShared);
    Path& last_store = shared ? last_shared_store_ : last_store_;
    if (accesses && !facts.has(Modifier::kReadOnlyPath) && !facts.has(Modifier::kConst)) time = later(time, last_store);
    if (accesses && !facts.is(Operation::kLoad)) {
      last_store = time;
      stores_ |= !shared;
    }

    const bool completes_unseen = accesses && !step.result_used;
    if (!completes_unseen)
      time.cycles += chain_cycles(step.cost, speed_) / (site.cost == Cost::kBranch ? unrolling : 1);
    if (step.waits_for_memory() || (site.cost == Cost::kFence && site.scope >= engine::Scope::kDevice)) ++time.waits;
    for (const uint32_t index : facts.outputs) ready_[index] = time;
    end_ = later(end_, time);
    if (orders) earliest_ = time;
    instructions_ += step.cost.instructions;
  }

  // The loads of unrolled trips go out together, unless a store lies between them or each needs the one before. There
  // are registers for about two trips' worth.
  Path finish(double unrolling) const {
    const bool overlaps = unrolling > 1 && !stores_ && end_.waits < unrolling;
    const double issue_cycles = instructions_ * kTurnsPerInstruction * std::max(1.0, speed_.issue_cycles);
    return {std::max(end_.cycles, issue_cycles), end_.waits / (overlaps ? 2 : 1)};
  }

 private:
  const device::Speed& speed_;
  std::unordered_map<uint32_t, Path> ready_;
  Path earliest_, end_, last_store_, last_shared_store_;
  bool stores_ = false;
  double instructions_ = 0;
};

}  // namespace

bool Step::waits_for_memory() const {
  if (!result_used || (site.cost != Cost::kMemory && site.cost != Cost::kAtomic)) return false;
  return std::ranges::none_of(std::array{Modifier::kShared, Modifier::kConst, Modifier::kLocal, Modifier::kParam},
                              [&](Modifier space) { return site.facts.has(space); });
}

double chain_cycles(const InstructionCost& cost, const device::Speed& speed) {
  double cycles = 0;
  for (const auto unit : device::kUnits) cycles += cost.chain.*unit * speed.latency.*unit;
  return cycles;
}

Path longest_path(std::span<const Step> steps, double unrolling, const device::Speed& speed) {
  Chains chains(speed);
  for (const Step& step : steps) chains.add(step, unrolling);
  return chains.finish(unrolling);
}

}  // namespace warpwise::perf
