#include "checks/race/sinks.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "engine/decode/flow_graph.hpp"
#include "engine/execute/detours.hpp"

namespace warpwise::checks {
namespace {

using engine::Operation;
using engine::RegisterSet;

// Its value if it is a literal, or a register that is only ever given one.
std::optional<uint64_t> constant_of(const engine::Kernel& kernel, const engine::Site& user,
                                    const ptx::Operand& operand) {
  if (operand.kind == ptx::Operand::Kind::kInteger) return operand.bits;
  if (operand.kind != ptx::Operand::Kind::kRegister) return std::nullopt;
  const auto assigns = [&](const engine::Site& site) {
    return site.function == user.function && std::ranges::count(site.facts.outputs, operand.index) != 0;
  };
  if (std::ranges::count_if(kernel.sites, assigns) != 1) return std::nullopt;
  const engine::Site& only = *std::ranges::find_if(kernel.sites, assigns);
  if (!only.facts.is(Operation::kMove) || only.instruction->operands[1].kind != ptx::Operand::Kind::kInteger)
    return std::nullopt;
  return only.instruction->operands[1].bits;
}

// A reduction of a few lanes by butterflies keeps their values among them.
unsigned lane_bits_of(const engine::Kernel& kernel, const engine::Site& site) {
  constexpr unsigned kAll = engine::kLanes - 1;
  if (site.facts.has(engine::Modifier::kButterfly))
    return constant_of(kernel, site, site.instruction->operands[2]).value_or(kAll) & kAll;
  const bool is_collective = site.cost == engine::Cost::kShuffle || site.cost == engine::Cost::kMatrix;
  return is_collective || site.facts.is(Operation::kVote) ? kAll : 0;
}

bool may_read_stack(const engine::Facts& facts) {
  using enum engine::Modifier;
  const bool names_other_space = facts.has(kGlobal) || facts.has(kShared) || facts.has(kConst) || facts.has(kParam);
  return facts.is(Operation::kCall) || (facts.is(Operation::kLoad) && !names_other_space);
}

// Follows the registers that hold the value from block to block, until no block is reached with more of them.
class Search {
 public:
  Search(const engine::Kernel& kernel, const engine::Site& load)
      : kernel_(kernel), load_(load), stack_(load.function->registers.size()) {}

  Sinks run() {
    reach(load_.basic_block, RegisterSet(0, stack_ + 1));
    while (!open_.empty()) {
      const uint32_t at = open_.extract(open_.begin()).value();
      const engine::BasicBlock& block = kernel_.basic_blocks[at];
      RegisterSet held = entering_.at(at);
      for (const engine::Site& site : std::span(kernel_.sites).subspan(block.first_site, block.site_count)) {
        if (!pass(site, chosen_.contains(at), held)) return {.anything = true};
      }
      for (const uint32_t successor : block.successors) reach(successor, held);
    }
    return sinks_;
  }

 private:
  void reach(uint32_t block, const RegisterSet& held) {
    const auto [entry, added] = entering_.try_emplace(block, held);
    const RegisterSet before = entry->second;
    entry->second.add(held);
    if (added || entry->second != before) open_.insert(block);
  }

  // False if the value gets out of sight. `is_chosen` says that it decides whether the site runs.
  bool pass(const engine::Site& site, bool is_chosen, RegisterSet& held) {
    const engine::Facts& facts = site.facts;
    const bool is_guarded = site.instruction->guard.has_value();
    const bool is_given = std::ranges::any_of(facts.inputs, [&](uint32_t input) { return held.has(input); }) ||
                          (held.has(stack_) && may_read_stack(facts));
    if (!is_given && !is_chosen && &site != &load_) {
      for (const uint32_t output : facts.outputs) {
        if (!is_guarded) held.remove(output);
      }
      return true;
    }
    if (facts.is(Operation::kBranch)) return is_chosen || choose_sides(site);
    if (facts.is(Operation::kStore) && facts.has(engine::Modifier::kLocal) && site.function == kernel_.entry) {
      held.add(stack_);
      return true;
    }
    if (facts.is(Operation::kStore, Operation::kAtomic)) {
      // A store that was skipped might have been made, and those to other spaces are not seen.
      if (is_chosen || (is_guarded && held.has(facts.inputs[0]))) return false;
      if (!facts.has(engine::Modifier::kGlobal) && !facts.has(engine::Modifier::kShared)) return false;
      sinks_.stores.insert(site.index);
    } else if (facts.outputs.empty() || facts.is(Operation::kCall) || site.cost == engine::Cost::kBarrier) {
      return false;
    }
    if (const unsigned lane_bits = lane_bits_of(kernel_, site); lane_bits != 0) {
      sinks_.lane_bits |= lane_bits;
      if (site.index > load_.index) sinks_.first_exchange = std::min(sinks_.first_exchange, site.index);
    }
    for (const uint32_t output : facts.outputs) held.add(output);
    return true;
  }

  // False if a side of the branch does more than compute.
  bool choose_sides(const engine::Site& branch) {
    const engine::Step& step = kernel_.code->steps[branch.basic_block];
    if (step.control != engine::Control::kBranch || step.end->site != &branch) return false;
    const auto region = engine::find_region(kernel_, branch.basic_block);
    if (!region) return false;
    for (uint32_t at = region->branch; at < region->join; ++at) {
      if (at != region->branch && !chosen_.contains(at)) continue;
      for (const uint32_t side : kernel_.basic_blocks[at].successors) {
        if (side < region->join && chosen_.insert(side).second && entering_.contains(side)) open_.insert(side);
      }
    }
    return true;
  }

  const engine::Kernel& kernel_;
  const engine::Site& load_;
  const uint32_t stack_;  // One more register, which stands for all local memory.
  Sinks sinks_;
  std::map<uint32_t, RegisterSet> entering_;  // By basic block.
  std::set<uint32_t> open_, chosen_;
};

}  // namespace

Sinks find_sinks(const engine::Kernel& kernel, const engine::Site& load) {
  return load.facts.is(Operation::kLoad) ? Search(kernel, load).run() : Sinks{.anything = true};
}

}  // namespace warpwise::checks
