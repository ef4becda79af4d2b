// The engine counts the executions of PTX blocks, and the cubin names the PTX line of each machine instruction. But
// ptxas moves instructions between blocks, predicates short ones, and unrolls loops into several versions. So:
//
// - A stretch takes its count only from instructions that cannot have moved: branches, barriers and unguarded
//   accesses, and the comparison of a branch that became a predicate. Without any, the majority decides.
// - A stretch outside a loop takes none from a block of that loop. It was hoisted, or handles the last few trips.
// - How often most instructions of a PTX loop recur in a stretch is how far it was unrolled.
// - Of several versions of the same PTX, the one that is unrolled furthest stands for all.
//
// The slow paths of float division and roots are taken never to run.
#include "perf/code/layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

namespace warpwise::perf {
namespace {

using engine::Cost;
using engine::Operation;
using engine::Site;

template <class Key>
Key most_frequent(const std::map<Key, uint32_t>& counts) {
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

// Whether it is the one instruction that ptxas makes of its site, and no copy or constant beside that.
bool is_counterpart(const Layout::Instruction& instruction) {
  using enum sass::Kind;
  if (!instruction.is_placed) return false;
  const sass::Kind kind = instruction.kind;
  const engine::Facts& facts = instruction.site->facts;
  switch (instruction.site->cost) {
    case Cost::kFloat:
      return kind == kSingle ||
             (kind == kInteger && facts.is(Operation::kMinimum, Operation::kMaximum, Operation::kCompare));
    case Cost::kInteger:
      return kind == kInteger || kind == kMultiply || kind == kWideMultiply || kind == kSingle;
    case Cost::kDouble:
      return kind == kDouble;
    case Cost::kSpecialFunction:
      return kind == kSpecial;
    case Cost::kShuffle:
      return kind == kShuffle;
    case Cost::kBarrier:
      return kind == kBarrier;
    case Cost::kTexture:
      return kind == kTexture;
    case Cost::kAtomic:
      return kind == kGlobal;
    case Cost::kMemory:
      return kind == kGlobal || kind == kShared || kind == kSharedOther || kind == kAsyncCopy ||
             ((kind == kLocalLoad || kind == kLocalStore) && facts.has(engine::Modifier::kLocal));
    default:
      return false;
  }
}

bool is_anchored(const Layout::Instruction& instruction) {
  using enum sass::Kind;
  const Site& site = *instruction.site;
  if (instruction.ends_stretch()) return site.facts.is(Operation::kBranch, Operation::kSwitch, Operation::kCall);
  const sass::Kind kind = instruction.kind;
  const bool has_effect =
      kind == kGlobal || kind == kShared || kind == kSharedOther || kind == kBarrier || kind == kShuffle;
  return has_effect && !instruction.is_guarded;
}

class Planner {
 public:
  Planner(const engine::Kernel& kernel, Layout& layout)
      : kernel_(kernel), layout_(layout), loops_(innermost_loops(kernel)), keeps_branch_(kernel.basic_blocks.size()) {}

  void run() {
    cut();
    survey();
    for (size_t range = 0; range < layout_.ranges.size(); ++range) {
      if (may_run(range)) layout_.ranges[range].origins = origins_of(range);
    }
    drop_other_versions();
  }

 private:
  std::span<const Layout::Instruction> instructions_of(size_t range) const {
    const Layout::Range& of = layout_.ranges[range];
    return std::span(layout_.instructions).subspan(of.first, of.end - of.first);
  }

  void cut() {
    const auto& instructions = layout_.instructions;
    std::set<uint32_t> starts{0, static_cast<uint32_t>(instructions.size())};
    std::map<uint32_t, uint32_t> loop_ends;
    for (uint32_t index = 0; index < instructions.size(); ++index) {
      const Layout::Instruction& instruction = instructions[index];
      if (!instruction.ends_stretch()) continue;
      starts.insert({index + 1, instruction.target});
      // Without a guard, a branch backwards returns from code that was put out of line.
      const bool closes_loop = instruction.is_guarded || loops_[instruction.site->basic_block] != kNoLoop;
      if (instruction.kind == sass::Kind::kBranch && instruction.target < index && closes_loop)
        loop_ends[instruction.target] = index;
      if (instruction.kind == sass::Kind::kCall && instruction.target > index + 1) {
        is_builtin_[instruction.target] |= !instruction.site->facts.is(Operation::kCall);
      }
    }
    for (auto start = starts.begin(); std::next(start) != starts.end(); ++start) {
      layout_.ranges.push_back({*start, *std::next(start)});
      depths_.push_back(std::ranges::count_if(
          loop_ends, [&](const auto& loop) { return loop.first <= *start && *start <= loop.second; }));
    }
  }

  // Finds the branches that remain, and how deep in loops most of each PTX block ended up.
  void survey() {
    std::map<uint32_t, uint32_t> most;
    for (size_t range = 0; range < layout_.ranges.size(); ++range) {
      if (!may_run(range)) continue;
      std::map<uint32_t, uint32_t> counts;
      for (const Layout::Instruction& instruction : instructions_of(range)) {
        if (!instruction.is_placed) continue;
        const Site& site = *instruction.site;
        if (instruction.ends_stretch() && site.cost == Cost::kBranch) keeps_branch_[site.basic_block] = true;
        if (is_counterpart(instruction)) counts[site.basic_block] += is_anchored(instruction) ? 4 : 1;
      }
      for (const auto& [block, count] : counts) {
        if (count <= most[block]) continue;
        most[block] = count;
        home_depths_[block] = depths_[range];
      }
    }
  }

  // ptxas appends the routines of its own that a kernel calls, and then pads it with a branch to itself.
  bool may_run(size_t range) const {
    const Layout::Range& of = layout_.ranges[range];
    const auto routine = is_builtin_.upper_bound(of.first);
    if (routine != is_builtin_.begin() && std::prev(routine)->second) return false;
    const Layout::Instruction& last = layout_.instructions[of.end - 1];
    if (last.kind == sass::Kind::kBranch ? last.target == of.end - 1
                                         : of.end == layout_.instructions.size() && !last.ends_stretch())
      return false;
    const bool calls_slow_path = last.kind == sass::Kind::kCall &&
                                 (last.site->cost == Cost::kFloatDivide || last.site->cost == Cost::kDoubleDivide);
    return !(calls_slow_path && of.first > 0 && layout_.instructions[of.first - 1].kind == sass::Kind::kBranch);
  }

  bool became_predicate(const Site& site) const {
    const Site& last = sites_of(kernel_, site.basic_block).back();
    return !keeps_branch_[site.basic_block] && last.facts.is(Operation::kBranch) && last.instruction->guard &&
           std::ranges::count(site.facts.outputs, last.facts.inputs.front()) > 0;
  }

  std::vector<Stretch::Origin> origins_of(size_t range) const {
    std::set<uint32_t> blocks;
    std::map<uint32_t, uint32_t> votes;
    for (const Layout::Instruction& instruction : instructions_of(range)) {
      const uint32_t block = instruction.site->basic_block;
      const auto home = home_depths_.find(block);
      const bool left_loop = loops_[block] != kNoLoop && home != home_depths_.end() && home->second > depths_[range];
      if (!instruction.is_placed || left_loop) continue;
      if (is_anchored(instruction) || (!instruction.is_guarded && became_predicate(*instruction.site)))
        blocks.insert(block);
      ++votes[block];
    }
    if (blocks.empty() && !votes.empty()) blocks.insert(most_frequent(votes));
    const std::map<uint32_t, uint32_t> unrolling = unrolling_of(range);
    std::vector<Stretch::Origin> origins;
    for (const uint32_t block : blocks) {
      const auto copies = unrolling.find(loops_[block]);
      origins.push_back({block, copies != unrolling.end() ? static_cast<double>(copies->second) : 1});
    }
    return origins;
  }

  // By PTX loop. Counters and addresses are merged in unrolling, so other instructions weigh more.
  std::map<uint32_t, uint32_t> unrolling_of(size_t range) const {
    std::map<std::pair<uint32_t, uint16_t>, uint32_t> recurrences;
    for (const Layout::Instruction& instruction : instructions_of(range)) {
      const Site& site = *instruction.site;
      if (is_counterpart(instruction) && loops_[site.basic_block] != kNoLoop)
        ++recurrences[{site.index, instruction.number}];
    }
    std::map<uint32_t, std::map<uint32_t, uint32_t>> votes;
    for (const auto& [instruction, count] : recurrences) {
      const Site& site = kernel_.sites[instruction.first];
      votes[loops_[site.basic_block]][count] += site.cost == Cost::kInteger ? 1 : 3;
    }
    std::map<uint32_t, uint32_t> unrolling;
    for (const auto& [loop, counts] : votes) unrolling[loop] = most_frequent(counts);
    return unrolling;
  }

  void drop_other_versions() {
    std::vector<size_t> order(layout_.ranges.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t range) {
      double copies = 0;
      for (const Stretch::Origin& origin : layout_.ranges[range].origins) copies = std::max(copies, origin.copies);
      return std::pair(copies, instructions_of(range).size());
    });
    std::set<std::pair<const Site*, uint16_t>> taken;
    for (const size_t range : order) {
      const auto instructions = instructions_of(range);
      const size_t repeated = std::ranges::count_if(instructions, [&](const auto& each) {
        return taken.contains({each.site, each.number});
      });
      if (2 * repeated > instructions.size()) layout_.ranges[range].origins.clear();
      if (layout_.ranges[range].origins.empty()) continue;
      for (const Layout::Instruction& instruction : instructions) taken.insert({instruction.site, instruction.number});
    }
  }

  const engine::Kernel& kernel_;
  Layout& layout_;
  const std::vector<uint32_t> loops_;
  std::vector<bool> keeps_branch_;                    // By PTX block.
  std::unordered_map<uint32_t, size_t> home_depths_;  // Likewise.
  std::vector<size_t> depths_;                        // Of each range, in loops of the machine code.
  std::map<uint32_t, bool> is_builtin_;               // By the first instruction of each routine that is called.
};

// The lines of another PTX would put most accesses on instructions that make none.
bool is_plausible(const Layout& layout) {
  int balance = 0;
  for (const Layout::Instruction& instruction : layout.instructions) {
    if (instruction.kind != sass::Kind::kGlobal) continue;
    const Cost cost = instruction.is_placed ? instruction.site->cost : Cost::kFree;
    balance += cost == Cost::kMemory || cost == Cost::kAtomic || cost == Cost::kMatrix ? 1 : -1;
  }
  return balance >= 0 && std::ranges::any_of(layout.instructions, &Layout::Instruction::is_placed);
}

}  // namespace

Layout lay_out(const engine::Kernel& kernel, const CompiledKernel& compiled) {
  if (compiled.ptx_lines.empty() || kernel.sites.empty() || compiled.target < 70) return {};
  std::unordered_map<uint32_t, const Site*> sites;  // By line. Of several on one, the costliest is usually the last.
  for (const Site& site : kernel.sites) {
    if (site.module != kernel.module) continue;
    const Site*& known = sites[site.instruction->ptx_line];
    if (known == nullptr || site.cost != Cost::kFree) known = &site;
  }
  Layout layout;
  const Site* previous = &kernel.sites.front();
  for (const sass::Instruction& instruction : sass::decode(compiled)) {
    const auto site = sites.find(compiled.ptx_lines[layout.instructions.size()]);
    previous = site != sites.end() ? site->second : previous;
    layout.instructions.push_back({instruction, previous, site != sites.end()});
  }
  if (is_plausible(layout)) Planner(kernel, layout).run();
  return layout;
}

}  // namespace warpwise::perf
