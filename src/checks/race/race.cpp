// Pairs of accesses to one location that nothing orders, at least one of them a write.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "checks/race/detector.hpp"

namespace warpwise::checks {
namespace {

using engine::AccessKind;

const char* noun(const Record& record) {
  return record.kind == AccessKind::kLoad ? "read" : record.kind == AccessKind::kStore ? "write" : "atomic";
}

const char* advice(const Race& race) {
  const Record &a = race.sides[0].record, &b = race.sides[1].record;
  if (a.strong() && b.strong() && a.block == b.block && a.warp != b.warp) {
    return a.writes() && b.writes() && a.site == b.site
               ? "a lock that is released twice may be freed under its next holder: let one thread release it"
               : "put __syncthreads() between giving the flag its first value and waiting on it, and release a lock "
                 "only once";
  }
  if (race.equal_values)
    return "the result is right on today's GPUs; let one thread store, or use an atomic, to make it certain";
  if (a.strong() && b.strong() && a.block != b.block)
    return "the scope of these atomics is one block: use the device-wide forms";
  if (a.block != b.block) {
    return "no barrier orders blocks: use an atomic, write to a second buffer, split the kernel in two, or publish the "
           "data with __threadfence() on both sides of a flag";
  }
  if (a.warp != b.warp)
    return "put __syncthreads() between the two accesses, or use an atomic if both update one element";
  return "the lanes of a warp need not run in lockstep: put __syncwarp() or __syncthreads() between the two accesses, "
         "or use an atomic if both update one element";
}

report::Finding describe_race(const engine::Launch& launch, const Race& race) {
  const Record &a = race.sides[0].record, &b = race.sides[1].record;
  const char* who = a.block != b.block ? "different blocks"
                    : a.warp != b.warp ? "different warps"
                                       : "different lanes of a warp";
  const std::string target = describe(race.target, launch.kernel());
  report::Finding finding{
      .kind = report::Kind::kRace,
      .severity = race.equal_values ? report::Severity::kWarning : report::Severity::kError,
      .message = race.equal_values ? fmt::format("{} store equal values to one place in {}", who, target)
                                   : fmt::format("unordered {} and {} of {} by {}", noun(a), noun(b), target, who),
      .kernel = launch.kernel().name,
      .count = 0,
      .help = advice(race)};
  for (const Race::Side& side : race.sides) {
    const std::string thread =
        describe_thread(launch, side.record.block, side.record.warp * engine::kLanes + side.lane);
    if (auto location = innermost_line(launch, launch.kernel().sites[side.record.site])) {
      location->label = fmt::format("{} by {}", noun(side.record), thread);
      finding.locations.push_back(*location);
    }
  }
  finding.threads = fmt::format("byte {}", race.offset);
  if (race.target.allocation != nullptr) note_site(finding, "allocated at", race.target.allocation->allocated_at);
  return finding;
}

// One missing barrier or fence makes a race in every array that the code on its two sides has in common.
bool between_same_code(const engine::Kernel& kernel, const Race& a, const Race& b) {
  const auto alike = [&](size_t side) {
    return kernel.sites[a.sides[side].record.site].basic_block == kernel.sites[b.sides[side].record.site].basic_block;
  };
  return a.target.space == b.target.space && alike(0) && alike(1);
}

// Races that share a line of the source are one mistake, for which the gravest and then the earliest stands.
std::vector<report::Finding> fold(const engine::Launch& launch, const Races& races) {
  using Line = std::pair<std::string, uint32_t>;
  struct Entry {
    const Race* race;
    std::array<Line, 2> lines;
    size_t group;
  };
  std::vector<Entry> entries;
  for (const auto& [key, race] : races) {
    const auto site = [&](size_t side) -> const engine::Site& {
      return launch.kernel().sites[race.sides[side].record.site];
    };
    if (race.equal_values && site(0).in_library() && site(1).in_library()) continue;
    const auto line = [&](size_t side) {
      const auto location = innermost_line(launch, site(side));
      return location ? Line{location->file, location->line} : Line{};
    };
    entries.push_back({&race, {line(0), line(1)}, entries.size()});
    for (const Entry& earlier : entries) {
      const bool shares_line = std::ranges::find_first_of(earlier.lines, entries.back().lines) != earlier.lines.end();
      if (!shares_line && !between_same_code(launch.kernel(), *earlier.race, race)) continue;
      const auto [kept, merged] = std::minmax({earlier.group, entries.back().group});
      for (Entry& entry : entries) entry.group = entry.group == merged ? kept : entry.group;
    }
  }
  std::ranges::stable_sort(entries, {},
                           [](const Entry& e) { return std::tie(e.group, e.race->equal_values, e.lines); });
  std::vector<report::Finding> findings;
  std::set<std::tuple<size_t, const engine::Allocation*, uint32_t>> objects;
  for (size_t at = 0; at < entries.size(); ++at) {
    if (at == 0 || entries[at].group != entries[at - 1].group)
      findings.push_back(describe_race(launch, *entries[at].race));
    findings.back().count += entries[at].race->count;
    // Each further object gets a line, so that a reader who mends one does not overlook the others.
    const auto& [file, line] = entries[at].lines[0];
    if (objects.emplace(entries[at].group, entries[at].race->target.allocation, entries[at].race->target.variable)
            .second &&
        line != 0) {
      add_location(findings.back(), report::Location{file, line}, "also here");
    }
  }
  return findings;
}

// A look-back scan in Thrust or CUB may overwrite a tile that another block has read, once that block's total has
// arrived. Only the total's dependence on the tile orders the two, which the hardware honours and PTX does not state.
bool is_ordered_by_look_back(const engine::Kernel& kernel, const Race& race) {
  const Record &a = race.sides[0].record, &b = race.sides[1].record;
  const auto polls = [](const engine::Site& site) {
    return site.order != engine::Order::kWeak && site.facts.is(engine::Operation::kLoad) && site.in_library();
  };
  return a.block != b.block && a.writes() && !b.writes() && kernel.sites[a.site].in_library() &&
         kernel.sites[b.site].in_library() &&
         std::ranges::any_of(std::span(kernel.sites).subspan(b.site, a.site - b.site), polls);
}

class RaceCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<Observer>(*this);
  }
  void on_free(const engine::Allocation& allocation) override {
    for (const auto& history : spare_) history->forget(allocation);
  }

 private:
  // Has a history to itself, since a launch that has stalled stays in flight beside the next.
  class Observer : public engine::Observer {
   public:
    explicit Observer(RaceCheck& check) : check_(check) {}

    std::unique_ptr<engine::BlockObserver> watch(const engine::Launch& launch) override {
      if (launch.config().grid.volume() == 1 && launch.config().block.volume() == 1) return nullptr;
      if (!history_) {
        if (check_.spare_.empty()) check_.spare_.push_back(std::make_unique<GlobalHistory>());
        global_ = std::move(check_.spare_.back());
        check_.spare_.pop_back();
        history_.emplace(*global_, check_.patience_);
      }
      return std::make_unique<Detector>(launch, *history_);
    }

    void finish(const engine::Launch& launch) override {
      if (!history_) return;
      check_.report(launch, history_->races, global_->records.overflowed());
      global_->clear();
      check_.spare_.push_back(std::move(global_));
    }

   private:
    RaceCheck& check_;
    std::unique_ptr<GlobalHistory> global_;
    std::optional<LaunchHistory> history_;
  };

  void report(const engine::Launch& launch, Races& races, bool overflowed) {
    const std::string& kernel = launch.kernel().name;
    if (overflowed) {
      context_.report(
          {.kind = report::Kind::kRace,
           .severity = report::Severity::kNote,
           .message =
               "this launch is too long to remember all its accesses, so races among its last ones may be missed",
           .kernel = kernel});
    }
    std::erase_if(races, [&](const auto& entry) { return is_ordered_by_look_back(launch.kernel(), entry.second); });
    std::erase_if(races, [&](const auto& entry) {
      return std::ranges::any_of(entry.second.sides, [&](const Race::Side& side) {
        return context_.explained_sites.contains({kernel, side.record.site});
      });
    });
    if (races.empty()) return;
    if (context_.unsynchronised_kernels.contains(kernel)) {
      std::erase_if(races, [](const auto& entry) {
        return entry.second.sides[0].record.block == entry.second.sides[1].record.block;
      });
    }
    // A read that ran ahead of its write found nothing there.
    for (const auto& [key, race] : races) {
      if (race.sides[0].record.writes() && race.sides[1].record.writes()) continue;
      if (race.target.allocation != nullptr) context_.excused_allocations.insert(race.target.allocation->serial);
      if (race.target.allocation == nullptr) context_.excused_kernels.insert(kernel);
    }
    for (report::Finding& finding : fold(launch, races)) context_.report(std::move(finding));
  }

  std::vector<std::unique_ptr<GlobalHistory>> spare_;
  std::atomic<int> patience_ = 16;
};

}  // namespace

std::unique_ptr<Check> check_races(Context& context) { return std::make_unique<RaceCheck>(context); }

}  // namespace warpwise::checks
