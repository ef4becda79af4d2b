// The costs of the machine code that ptxas made. Its instructions say how long to stall and which results to wait for,
// so a walk through them in order gives the time that one warp takes alone.
#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "perf/code/instruction_cost.hpp"
#include "perf/code/layout.hpp"
#include "perf/model/fitted.hpp"

namespace warpwise::perf {
namespace {

using device::PerUnit;
using engine::Modifier;
using engine::Operation;
using engine::Site;

constexpr uint32_t kNever = ~0U;
constexpr double kFenceCycles = 1000;  // Assumed: a few trips to L2.
constexpr size_t kFurthestUse = 2048;  // Instructions, by which any load has arrived.

struct UnitUse {
  double PerUnit::*unit = nullptr;
  double passes = 0;
};

UnitUse use_of(sass::Kind kind) {
  using enum sass::Kind;
  switch (kind) {
    case kInteger:
      return {&PerUnit::integer, 1};
    case kSingle:
      return {&PerUnit::single, 1};
    case kMultiply:
      return {&PerUnit::multiply, 1};
    case kWideMultiply:
      return {&PerUnit::multiply, fitted::kWideMultiplyPasses};
    case kDouble:
      return {&PerUnit::double_precision, 1};
    case kWideConversion:
      return {&PerUnit::wide_conversion, 1};
    case kSpecial:
      return {&PerUnit::special, 1};
    case kMatrix:
      return {&PerUnit::matrix, 0};
    case kConstant:
      return {&PerUnit::constant, 1};
    case kShuffle:
      return {&PerUnit::shuffle, 1};
    case kTexture:
      return {&PerUnit::texture, 1};
    case kBarrier:
      return {&PerUnit::barrier, 1};
    case kReadRegister:
    case kShared:
    case kSharedOther:
      return {&PerUnit::shared, 0};
    default:
      return {};
  }
}

bool fetches(const Layout::Instruction& instruction) {
  using enum sass::Kind;
  const sass::Kind kind = instruction.kind;
  return kind == kAsyncCopy || (instruction.raises != 0 && (kind == kGlobal || kind == kLocalLoad || kind == kTexture));
}

// Whether the PTX itself asks for local memory here.
bool may_be_local(const Site& site) {
  const engine::Facts& facts = site.facts;
  return facts.is(Operation::kLoad, Operation::kStore) && facts.has(Modifier::kLocal);
}

class CodeReader {
 public:
  CodeReader(const engine::Kernel& kernel, const Layout& layout, const device::Speed& speed, MachineCode& code)
      : kernel_(kernel),
        instructions_(layout.instructions),
        speed_(speed),
        code_(code),
        stretch_at_(instructions_.size(), kNever) {
    for (const Layout::Range& range : layout.ranges) {
      if (!range.origins.empty()) add_stretch(range);
    }
    count_accesses();
    std::vector<bool> awaited(instructions_.size());
    for (uint32_t index = 0; index < instructions_.size(); ++index) {
      if (stretch_at_[index] != kNever && fetches(instructions_[index]) && !awaited[index]) add_wait(index, awaited);
    }
  }

 private:
  // A warp has a quarter of its multiprocessor's units, which matters where the code was scheduled for a faster card.
  double issue_cycles(const Layout::Instruction& instruction) const {
    const double stall = std::max<double>(instruction.stall_cycles, 1);
    return instruction.kind == sass::Kind::kDouble ? std::max(stall, 4 * speed_.busy.double_precision) : stall;
  }

  Work issue(const Layout::Instruction& instruction) {
    Work work{.instructions = 1};
    const auto [unit, passes] = use_of(instruction.kind);
    if (unit != nullptr) work.passes.*unit = passes;
    work.passes.single += work.passes.multiply;

    const double before = now_;
    for (unsigned board = 0; board < sass::kScoreboards; ++board) {
      if ((instruction.waits_for >> board & 1) != 0) now_ = std::max(now_, ready_[board]);
      if ((instruction.raises >> board & 1) != 0 && unit != nullptr) ready_[board] = now_ + speed_.latency.*unit;
    }
    now_ += issue_cycles(instruction);
    if (instruction.kind == sass::Kind::kBarrier) now_ += speed_.latency.barrier;
    if (instruction.ends_stretch()) now_ += fitted::kBranchCycles;
    if (instruction.kind == sass::Kind::kFence && instruction.site->scope >= engine::Scope::kDevice)
      now_ += kFenceCycles;
    work.cycles = now_ - before;
    return work;
  }

  // A routine of ptxas's own, such as 64-bit division, up to its first return.
  Work run_builtin(uint32_t first) {
    Work work;
    for (uint32_t index = first; index < instructions_.size(); ++index) {
      work.add(issue(instructions_[index]));
      if (instructions_[index].kind == sass::Kind::kReturn) break;
    }
    return work;
  }

  void add_stretch(const Layout::Range& range) {
    const auto own = static_cast<uint32_t>(code_.stretches.size());
    std::map<uint32_t, Work> parts;
    std::map<std::pair<uint32_t, bool>, uint32_t> spilled;
    for (uint32_t index = range.first; index < range.end; ++index) {
      const Layout::Instruction& instruction = instructions_[index];
      const Site& site = *instruction.site;
      stretch_at_[index] = own;
      parts[site.index].add(issue(instruction));
      if (instruction.kind == sass::Kind::kCall && !site.facts.is(Operation::kCall) &&
          instruction.target != index + 1) {
        parts[site.index].add(run_builtin(instruction.target));
      }
      const bool loads = instruction.kind == sass::Kind::kLocalLoad;
      if ((loads || instruction.kind == sass::Kind::kLocalStore) && !may_be_local(site))
        spilled[{site.index, loads}] += (instruction.width + 3) / 4;
    }
    Stretch& stretch = code_.stretches.emplace_back(Stretch{range.origins});
    for (auto& [site, work] : parts) {
      if (kernel_.sites[site].cost == engine::Cost::kMatrix) {
        work.passes.matrix =
            cost_of(kernel_.sites[site], false).passes.matrix * copies_in(stretch, kernel_.sites[site]);
      }
      stretch.work.add(work);
      stretch.parts.push_back({site, work});
    }
    for (const auto& [place, words] : spilled) code_.spills.push_back({place.first, own, place.second, words});
  }

  // Of the site's block, or of another in the same loop. 0 if it was hoisted out of its loop.
  double copies_in(const Stretch& stretch, const Site& site) const {
    const uint32_t loop = loops_[site.basic_block];
    const auto origin =
        std::ranges::find(stretch.origins, loop, [&](const Stretch::Origin& each) { return loops_[each.block]; });
    return origin != stretch.origins.end() ? origin->copies : loop == kNoLoop ? 1 : 0;
  }

  void count_accesses() {
    std::set<const ptx::Function*> present;
    for (const Layout::Instruction& instruction : instructions_) present.insert(instruction.site->function);
    const auto is_counted = [&](const Site& site) {
      return may_be_local(site) ||
             (site.facts.is(Operation::kLoad, Operation::kStore) && site.facts.has(Modifier::kShared));
    };
    for (const Site& site : kernel_.sites) {
      if (is_counted(site) && present.contains(site.function))
        code_.sites[site.index].accesses = code_.sites[site.index].width = 0;
    }
    for (uint32_t index = 0; index < instructions_.size(); ++index) {
      const Layout::Instruction& instruction = instructions_[index];
      const sass::Kind kind = instruction.kind;
      const bool accesses =
          kind == sass::Kind::kShared || kind == sass::Kind::kLocalLoad || kind == sass::Kind::kLocalStore;
      if (!accesses || stretch_at_[index] == kNever || !is_counted(*instruction.site)) continue;
      MachineSite& machine = code_.sites[instruction.site->index];
      const double copies = copies_in(code_.stretches[stretch_at_[index]], *instruction.site);
      machine.accesses += copies > 0 ? 1 / copies : 0;
      machine.width = std::max<uint32_t>(machine.width, instruction.width);
    }
  }

  // Follows the code from a load to the first instruction that needs it or one of those that went out after it.
  void add_wait(uint32_t first, std::vector<bool>& awaited) {
    Wait wait{.from = stretch_at_[first]};
    uint8_t boards = 0;
    bool copies = false, wrapped = false;
    for (size_t index = first, steps = 0; index < instructions_.size() && steps < kFurthestUse; ++index, ++steps) {
      const Layout::Instruction& instruction = instructions_[index];
      if (stretch_at_[index] == kNever) continue;
      if ((instruction.waits_for & boards) != 0 || (copies && instruction.kind == sass::Kind::kAsyncWait)) {
        wait.to = stretch_at_[index];
        std::ranges::sort(wait.sites);
        wait.sites.erase(std::unique(wait.sites.begin(), wait.sites.end()), wait.sites.end());
        code_.waits.push_back(std::move(wait));
        return;
      }
      if (fetches(instruction)) {
        awaited[index] = true;
        boards |= instruction.raises;
        copies |= instruction.kind == sass::Kind::kAsyncCopy;
        wait.sites.push_back(instruction.site->index);
      }
      wait.hidden_cycles += issue_cycles(instruction);
      if (instruction.kind == sass::Kind::kBranch && instruction.target <= first && instruction.target > 0 &&
          !std::exchange(wrapped, true)) {
        index = instruction.target - 1;
      }
    }
  }

  const engine::Kernel& kernel_;
  const std::vector<Layout::Instruction>& instructions_;
  const device::Speed& speed_;
  MachineCode& code_;
  const std::vector<uint32_t> loops_ = innermost_loops(kernel_);
  std::vector<uint32_t> stretch_at_;  // For each instruction.
  double now_ = 0;
  std::array<double, sass::kScoreboards> ready_{};
};

// With relocatable device code, the functions that a kernel calls lie in sections of their own.
void add_absent_functions(const engine::Kernel& kernel, const Layout& layout, const MachineCode& estimate,
                          MachineCode& code) {
  std::set<const ptx::Function*> present;
  for (const Layout::Instruction& instruction : layout.instructions) present.insert(instruction.site->function);
  std::map<uint32_t, uint32_t> moved;
  for (uint32_t index = 0; index < estimate.stretches.size(); ++index) {
    const Stretch& stretch = estimate.stretches[index];
    if (stretch.parts.empty() || present.contains(kernel.sites[stretch.parts.front().site].function)) continue;
    moved[index] = code.stretches.size();
    code.stretches.push_back(stretch);
  }
  for (Wait wait : estimate.waits) {
    if (!moved.contains(wait.from)) continue;
    wait.from = wait.to = moved[wait.from];
    code.waits.push_back(std::move(wait));
  }
}

}  // namespace

MachineCode read_machine_code(const engine::Kernel& kernel, const CompiledKernel& compiled,
                              const device::Profile& profile) {
  MachineCode estimate = estimate_machine_code(kernel, profile);
  const Layout layout = lay_out(kernel, compiled);
  estimate.local_bytes = compiled.local_bytes;
  if (layout.ranges.empty()) return estimate;
  MachineCode code{.sites = estimate.sites, .local_bytes = compiled.local_bytes, .is_compiled = true};
  const CodeReader reader(kernel, layout, profile.speed, code);
  add_absent_functions(kernel, layout, estimate, code);
  return code;
}

}  // namespace warpwise::perf
