// An estimate of the code that ptxas makes of a kernel: it fuses instructions, merges neighbouring shared accesses,
// turns short branches into predicated instructions and unrolls small loops further.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "perf/code/schedule.hpp"

namespace warpwise::perf {
namespace {

using engine::Cost;
using engine::Facts;
using engine::Kernel;
using engine::Modifier;
using engine::Operation;
using engine::Site;
using ptx::Operand;

constexpr double kMostPredicatedInstructions = 7.5;
constexpr double kMostUnrolledInstructions = 40;

struct CostedSite : MachineSite {
  InstructionCost cost;
};

struct LaidBlock {
  // The block whose executions this one follows: itself, or for a predicated block the one that held its branch.
  uint32_t issued_with = 0;
  uint32_t stretch = 0;  // The first block of the straight-line code that it becomes part of.
};

struct Draft {
  std::vector<CostedSite> sites;
  std::vector<LaidBlock> blocks;
};

// How widely a value is shared, or why it is not. A result has the last level that any of its inputs has.
enum class Sameness : uint8_t { kWholeLaunch, kWholeWarp, kFromIndex, kFromData };

struct Register {
  const Site* writer = nullptr;  // The last one.
  uint32_t writes = 0, reads = 0;
  Sameness sameness = Sameness::kWholeLaunch;
};

// What one pass over the code in order can tell about each register.
class Registers {
 public:
  explicit Registers(const Kernel& kernel) {
    for (const Site& site : kernel.sites) {
      auto& registers = by_function_[site.function];
      registers.resize(site.function->registers.size());
      for (const uint32_t index : site.facts.inputs) ++registers[index].reads;
      const Sameness result = sameness_of_result(site);
      for (const uint32_t index : site.facts.outputs) {
        Register& output = registers[index];
        output.writer = &site;
        output.sameness = std::max({output.sameness, result, ++output.writes > 1 ? Sameness::kWholeWarp : result});
      }
    }
  }

  const Register& at(const Site& site, uint32_t index) const { return by_function_.at(site.function)[index]; }

  Sameness sameness(const Site& site, const Operand& operand) const {
    if (operand.kind == Operand::Kind::kRegister) return at(site, operand.index).sameness;
    if (operand.kind == Operand::Kind::kSpecial) {
      const bool of_block = operand.name.starts_with("%n") || operand.name.starts_with("%ctaid");
      return of_block ? Sameness::kWholeLaunch : Sameness::kFromIndex;
    }
    Sameness least = Sameness::kWholeLaunch;
    for (const Operand& element : operand.elements) least = std::max(least, sameness(site, element));
    return least;
  }

 private:
  Sameness sameness_of_result(const Site& site) const {
    const Facts& facts = site.facts;
    const std::vector<Operand>& operands = site.instruction->operands;
    const bool loads_data = facts.is(Operation::kLoad) && !(facts.has(Modifier::kParam) && site.function->is_kernel);
    if (loads_data || site.cost == Cost::kAtomic || site.cost == Cost::kShuffle) return Sameness::kFromData;
    Sameness least = Sameness::kWholeLaunch;
    for (size_t i = 1; i < operands.size(); ++i) least = std::max(least, sameness(site, operands[i]));
    return least;
  }

  std::map<const ptx::Function*, std::vector<Register>> by_function_;
};

// A lock swaps one fixed value for another. A loop that keeps a maximum soon stops changing it, and then nobody
// retries.
MachineSite::Retry retry_of(const Kernel& kernel, const Site& swap, const Registers& registers,
                            const std::vector<uint32_t>& loops) {
  const std::vector<Operand>& operands = swap.instruction->operands;
  if (registers.sameness(swap, operands[operands.size() - 2]) == Sameness::kWholeLaunch) {
    const bool is_released = std::ranges::any_of(std::span(kernel.sites).subspan(swap.index), [](const Site& site) {
      return site.facts.has(Modifier::kExchange) || site.cost == Cost::kFence;
    });
    return is_released ? MachineSite::Retry::kLock : MachineSite::Retry::kNone;
  }
  const bool settles = std::ranges::any_of(kernel.sites, [&](const Site& site) {
    return loops[site.basic_block] == loops[swap.basic_block] &&
           site.facts.is(Operation::kMinimum, Operation::kMaximum);
  });
  return settles ? MachineSite::Retry::kNone : MachineSite::Retry::kUpdate;
}

std::vector<CostedSite> cost_sites(const Kernel& kernel, const Registers& registers) {
  std::vector<CostedSite> sites(kernel.sites.size());
  const std::vector<uint32_t> loops = innermost_loops(kernel);
  for (const Site& site : kernel.sites) {
    const auto& operands = site.instruction->operands;
    CostedSite& machine = sites[site.index];
    machine.cost =
        cost_of(site, !operands.empty() && registers.sameness(site, operands.back()) == Sameness::kWholeLaunch);
    for (const uint32_t index : site.facts.outputs) machine.result_used |= registers.at(site, index).reads > 0;
    machine.computes_on_data = site.cost != Cost::kMemory && !site.facts.outputs.empty() &&
                               registers.at(site, site.facts.outputs.front()).sameness == Sameness::kFromData;
    const auto address = std::ranges::find(operands, Operand::Kind::kAddress, &Operand::kind);
    if (address == operands.end()) continue;
    machine.uniform_address = registers.sameness(site, *address) <= Sameness::kWholeWarp;
    machine.address_from_data = registers.sameness(site, *address) == Sameness::kFromData;
    if (site.compares && loops[site.basic_block] != kNoLoop) machine.retry = retry_of(kernel, site, registers, loops);
  }
  return sites;
}

// Two passes backwards also reach the values that a loop carries from one trip to the next.
void mark_stored_values(const Kernel& kernel, std::vector<CostedSite>& sites) {
  std::set<std::pair<const ptx::Function*, uint32_t>> stored;
  for (size_t step = 2 * sites.size(); step-- > 0;) {
    const Site& site = kernel.sites[step % sites.size()];
    const std::vector<uint32_t>& inputs = site.facts.inputs;
    if (site.facts.is(Operation::kStore)) {
      const Operand& value = site.instruction->operands[1];
      if (value.kind == Operand::Kind::kRegister) stored.insert({site.function, value.index});
      for (const Operand& element : value.elements) stored.insert({site.function, element.index});
    } else if (site.cost != Cost::kMemory && std::ranges::any_of(site.facts.outputs, [&](uint32_t output) {
                 return stored.contains({site.function, output});
               })) {
      sites[site.index].computes_on_data = true;
      for (const uint32_t input : inputs) stored.insert({site.function, input});
    }
  }
}

// The machine multiplies or shifts and adds, adds three integers, or combines three bit masks in one instruction.
bool fuses(const Facts& first, const Facts& second) {
  const auto is_sum = [](const Facts& of) { return of.is(Operation::kAdd, Operation::kSubtract); };
  const auto is_logic = [](const Facts& of) {
    return of.is(Operation::kAnd, Operation::kOr, Operation::kXor, Operation::kNot);
  };
  if (!is_sum(second)) return is_logic(first) && is_logic(second);
  if (second.type.kind == ptx::Type::Class::kFloat)
    return first.is(Operation::kMultiply) && !first.has(Modifier::kRoundToNearest);
  return first.is(Operation::kShiftLeft) || is_sum(first) || (first.is(Operation::kMultiply) && first.type.bits <= 32);
}

void fuse_instructions(const Kernel& kernel, const Registers& registers, std::vector<CostedSite>& sites) {
  std::vector<bool> has_absorbed(sites.size());
  for (const Site& site : kernel.sites) {
    for (const uint32_t index : site.facts.inputs) {
      const Register& input = registers.at(site, index);
      if (has_absorbed[site.index] || input.writes != 1 || has_absorbed[input.writer->index]) continue;
      const Facts& first = input.writer->facts;
      const bool scales_index = first.has(Modifier::kWide);  // Repeating this for each address costs nothing.
      if (!scales_index && (input.reads != 1 || input.writer->basic_block != site.basic_block)) continue;
      if (!fuses(first, site.facts)) continue;
      if (scales_index) sites[site.index].cost = cost_of(*input.writer, false);
      sites[input.writer->index].cost = {};
      has_absorbed[site.index] = true;
    }
  }
}

// Four neighbouring words in an aligned group become one 16-byte load.
void merge_shared_loads(std::span<const Site> block, std::vector<CostedSite>& sites) {
  std::map<std::tuple<Operand::Kind, uint32_t, std::string, int64_t>, std::map<int64_t, uint32_t>> groups;
  for (const Site& site : block) {
    const Facts& load = site.facts;
    const std::vector<Operand>& operands = site.instruction->operands;
    if (!load.is(Operation::kLoad) || !load.has(Modifier::kShared) || site.order != engine::Order::kWeak) continue;
    if (load.type.bits != 32 || operands[0].kind != Operand::Kind::kRegister) continue;
    const Operand &address = operands[1], &base = address.elements.front();
    groups[{base.kind, base.index, base.name, address.offset >> 4}][address.offset] = site.index;
  }
  for (const auto& [key, words] : groups) {
    if (words.size() < 4) continue;
    for (const auto& [offset, index] : words) {
      sites[index].cost.instructions = 0.25;
      sites[index].accesses = 0.25;
      sites[index].width = 16;
    }
  }
}

class BranchRemover {
 public:
  BranchRemover(const Kernel& kernel, Draft& code) : kernel_(kernel), code_(code), entries_(code.blocks.size()) {
    for (const engine::BasicBlock& block : kernel.basic_blocks) {
      for (const uint32_t successor : block.successors) ++entries_[successor];
    }
  }

  void run() {
    for (uint32_t block = 0; block < code_.blocks.size(); ++block) {
      const auto& successors = kernel_.basic_blocks[block].successors;
      if (successors.size() == 1 && entries_[successors[0]] == 1 && !ends_in_call(block)) append(successors[0], block);
      if (successors.size() == 2) predicate(block, follow_side(successors[0]), follow_side(successors[1]));
    }
  }

 private:
  // The blocks that only one side of a branch reaches, and the block after them.
  struct Side {
    std::vector<uint32_t> blocks;
    uint32_t end;
  };

  bool ends_in_call(uint32_t block) const {
    return !sites_of(kernel_, block).empty() && sites_of(kernel_, block).back().facts.is(Operation::kCall);
  }

  Side follow_side(uint32_t block) const {
    Side side{.end = block};
    while (entries_[side.end] == 1 && kernel_.basic_blocks[side.end].successors.size() == 1 &&
           !ends_in_call(side.end)) {
      const uint32_t next = kernel_.basic_blocks[side.end].successors[0];
      if (next <= side.end) break;
      side.blocks.push_back(side.end);
      side.end = next;
    }
    return side;
  }

  bool is_short(const Side& side) const {
    double instructions = 0;
    for (const uint32_t block : side.blocks) {
      for (const Site& site : sites_of(kernel_, block)) {
        if (site.cost == Cost::kBarrier) return false;
        instructions += code_.sites[site.index].cost.instructions;
      }
    }
    return instructions <= kMostPredicatedInstructions;
  }

  // A branch to the kernel's end becomes a predicated exit instead.
  void predicate(uint32_t head, const Side& one, const Side& other) {
    const uint32_t join = one.end;
    if (other.end != join || join <= head || !is_short(one) || !is_short(other)) return;
    if (kernel_.basic_blocks[join].successors.empty() && kernel_.basic_blocks[join].site_count <= 1) return;
    code_.sites[sites_of(kernel_, head).back().index].cost = {};
    for (const Side* side : {&one, &other}) {
      for (const uint32_t block : side->blocks) {
        code_.blocks[block].issued_with = head;
        append(block, head);
      }
    }
    if (entries_[join] == 2) append(join, head);
  }

  void append(uint32_t block, uint32_t after) {
    if (block > after) code_.blocks[block].stretch = code_.blocks[after].stretch;
  }

  const Kernel& kernel_;
  Draft& code_;
  std::vector<uint32_t> entries_;  // Edges into each block.
};

// nvcc's front end unrolls a counted loop 4 times, which leaves a counter that steps by 4. If the result is still
// small, ptxas unrolls it 4 times more.
uint32_t unrolling_of(const Kernel& kernel, uint32_t block, double instructions) {
  const auto& successors = kernel.basic_blocks[block].successors;
  if (std::ranges::count(successors, block) == 0 || instructions > kMostUnrolledInstructions) return 1;
  const auto steps_by_four = [](const Site& site) {
    const Facts& add = site.facts;
    const std::vector<Operand>& operands = site.instruction->operands;
    return add.is(Operation::kAdd) && add.type.bits == 32 && operands[2].kind == Operand::Kind::kInteger &&
           std::abs(static_cast<int32_t>(operands[2].bits)) == 4 && operands[0].index == operands[1].index;
  };
  return std::ranges::any_of(sites_of(kernel, block), steps_by_four) ? 4 : 1;
}

void schedule(const Kernel& kernel, const Draft& draft, const device::Speed& speed, MachineCode& code) {
  std::map<uint32_t, std::vector<Step>> stretches;
  for (const Site& site : kernel.sites) {
    const CostedSite& costed = draft.sites[site.index];
    stretches[draft.blocks[site.basic_block].stretch].push_back({site, costed.cost, costed.result_used});
  }
  for (const auto& [head, steps] : stretches) {
    Work& work = code.stretches[head].work;
    const Path path =
        longest_path(steps, kernel.module->debug ? 1 : unrolling_of(kernel, head, work.instructions), speed);
    work.cycles = path.cycles;
    if (path.waits == 0) continue;
    Wait& wait = code.waits.emplace_back(Wait{.from = head, .to = head, .times = path.waits});
    for (const Step& step : steps) {
      if (step.waits_for_memory()) wait.sites.push_back(step.site.index);
    }
  }
}

}  // namespace

// A loop's blocks lie together, and an inner loop's back edge comes before the outer one's.
std::vector<uint32_t> innermost_loops(const Kernel& kernel) {
  std::vector<uint32_t> loops(kernel.basic_blocks.size(), kNoLoop);
  for (uint32_t last = 0; last < loops.size(); ++last) {
    for (const uint32_t head : kernel.basic_blocks[last].successors) {
      for (uint32_t block = head; block <= last; ++block) loops[block] = loops[block] == kNoLoop ? head : loops[block];
    }
  }
  return loops;
}

MachineCode estimate_machine_code(const Kernel& kernel, const device::Profile& profile) {
  const Registers registers(kernel);
  const auto blocks = static_cast<uint32_t>(kernel.basic_blocks.size());
  Draft draft{cost_sites(kernel, registers)};
  mark_stored_values(kernel, draft.sites);
  for (uint32_t block = 0; block < blocks; ++block) draft.blocks.push_back({block, block});
  if (!kernel.module->debug) {
    fuse_instructions(kernel, registers, draft.sites);
    for (uint32_t block = 0; block < blocks; ++block) merge_shared_loads(sites_of(kernel, block), draft.sites);
    BranchRemover(kernel, draft).run();
  }

  MachineCode code{.sites = {draft.sites.begin(), draft.sites.end()}, .local_bytes = kernel.local_bytes};
  for (uint32_t block = 0; block < blocks; ++block) {
    Stretch& stretch = code.stretches.emplace_back(Stretch{{{draft.blocks[block].issued_with}}});
    for (const Site& site : sites_of(kernel, block)) {
      const InstructionCost& cost = draft.sites[site.index].cost;
      stretch.work.add({cost.instructions, cost.passes});
      stretch.parts.push_back({site.index, {cost.instructions, cost.passes, chain_cycles(cost, profile.speed)}});
    }
  }
  schedule(kernel, draft, profile.speed, code);
  return code;
}

}  // namespace warpwise::perf
