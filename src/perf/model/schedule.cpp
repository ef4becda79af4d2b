// ptxas moves each instruction as early as its inputs allow, so a stretch takes as long as its longest chain of
// dependent instructions. Barriers, branches and stores that may alias a later load hold things in place.
#include "perf/model/schedule.hpp"

#include <algorithm>
#include <array>
#include <map>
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

Stretch later(const Stretch& a, const Stretch& b) {
  const auto length = [](const Stretch& of) { return of.cycles + of.waits * kTypicalWaitCycles; };
  return length(a) < length(b) ? b : a;
}

class Chains {
 public:
  explicit Chains(const device::Speed& speed) : speed_(speed) {}

  void add(const Site& site, const MachineSite& machine, double unrolling) {
    const Facts& facts = site.facts;
    Stretch time = earliest_;
    for (const uint32_t index : facts.inputs) time = later(time, ready_[index]);
    const bool orders = site.cost == Cost::kBarrier || site.cost == Cost::kFence;
    if (orders) time = later(time, end_);

    const bool accesses = site.cost == Cost::kMemory || site.cost == Cost::kAtomic;
    const bool shared = facts.has(Modifier::kShared);
    Stretch& last_store = shared ? last_shared_store_ : last_store_;
    if (accesses && !facts.has(Modifier::kReadOnlyPath) && !facts.has(Modifier::kConst)) time = later(time, last_store);
    if (accesses && !facts.is(Operation::kLoad)) {
      last_store = time;
      stores_ |= !shared;
    }

    const bool completes_unseen = accesses && !machine.result_used;
    if (!completes_unseen)
      time.cycles += chain_cycles(machine.cost, speed_) / (site.cost == Cost::kBranch ? unrolling : 1);
    if (waits_for_memory(site, machine) || (site.cost == Cost::kFence && site.scope >= engine::Scope::kDevice))
      ++time.waits;
    for (const uint32_t index : facts.outputs) ready_[index] = time;
    end_ = later(end_, time);
    if (orders) earliest_ = time;
    instructions_ += machine.cost.instructions;
  }

  // The loads of unrolled trips go out together, unless a store lies between them or each needs the one before. There
  // are registers for about two trips' worth.
  Stretch finish(double unrolling) const {
    const bool overlaps = unrolling > 1 && !stores_ && end_.waits < unrolling;
    const double issue_cycles = instructions_ * kTurnsPerInstruction * std::max(1.0, speed_.issue_cycles);
    return {std::max(end_.cycles, issue_cycles), end_.waits / (overlaps ? 2 : 1)};
  }

 private:
  const device::Speed& speed_;
  std::unordered_map<uint32_t, Stretch> ready_;
  Stretch earliest_, end_, last_store_, last_shared_store_;
  bool stores_ = false;
  double instructions_ = 0;
};

}  // namespace

bool waits_for_memory(const Site& site, const MachineSite& machine) {
  if (!machine.result_used || (site.cost != Cost::kMemory && site.cost != Cost::kAtomic)) return false;
  return std::ranges::none_of(std::array{Modifier::kShared, Modifier::kConst, Modifier::kLocal, Modifier::kParam},
                              [&](Modifier space) { return site.facts.has(space); });
}

double chain_cycles(const InstructionCost& cost, const device::Speed& speed) {
  double cycles = 0;
  for (const auto unit : device::kUnits) cycles += cost.chain.*unit * speed.latency.*unit;
  return cycles;
}

Schedule schedule(const engine::Kernel& kernel, const MachineCode& code, const device::Profile& profile) {
  std::map<uint32_t, std::vector<uint32_t>> members;
  for (uint32_t block = 0; block < code.blocks.size(); ++block) members[code.blocks[block].stretch].push_back(block);

  Schedule stretches(code.blocks.size());
  for (const auto& [head, blocks] : members) {
    Chains chains(profile.speed);
    const double unrolling = code.blocks[head].unrolling;
    for (const uint32_t block : blocks) {
      for (const Site& site : sites_of(kernel, block)) chains.add(site, code.sites[site.index], unrolling);
    }
    stretches[head] = chains.finish(unrolling);
  }
  return stretches;
}

}  // namespace warpwise::perf
