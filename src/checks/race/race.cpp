// Pairs of accesses to one location that nothing orders, at least one of them a write.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "checks/race/advice.hpp"
#include "checks/race/detector.hpp"

namespace warpwise::checks {
namespace {

using engine::AccessKind;

const char* noun(const Record& record) {
  return record.kind == AccessKind::kLoad ? "read" : record.kind == AccessKind::kStore ? "write" : "atomic";
}

struct Candidate {
  const Race* race;
  const Exemption* exemption;  // One that lowers it, or null.
};

report::Finding describe_race(const engine::Launch& launch, const Race& race, bool shares_element) {
  const Record &a = race.sides[0].record, &b = race.sides[1].record;
  const char* who = a.block != b.block ? "different blocks"
                    : a.warp != b.warp ? "different warps"
                                       : "different lanes of a warp";
  const std::string target = describe(race.target, launch.kernel());
  report::Finding finding{
      .kind = report::Kind::kRace,
      .severity = race.equal_values || race.among_volatiles ? report::Severity::kWarning : report::Severity::kError,
      .message = race.equal_values ? fmt::format("{} store equal values to one place in {}", who, target)
                                   : fmt::format("unordered {} and {} of {} by {}", noun(a), noun(b), target, who),
      .kernel = launch.kernel().name,
      .count = 0,
      .help = advise_on(launch.kernel(), race, shares_element)};
  if (race.among_volatiles)
    finding.notes.push_back({"`volatile` keeps an access from being cached or dropped, but orders nothing"});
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

struct Entry : Candidate {
  using Line = std::pair<std::string, uint32_t>;
  std::array<Line, 2> lines;
  size_t group;
};

// Races that share a line of the source are one mistake.
std::vector<Entry> group_races(const engine::Launch& launch, std::span<const Candidate> candidates) {
  std::vector<Entry> entries;
  for (const Candidate& candidate : candidates) {
    const auto line = [&](size_t side) {
      const auto location = innermost_line(launch, launch.kernel().sites[candidate.race->sides[side].record.site]);
      return location ? Entry::Line{location->file, location->line} : Entry::Line{};
    };
    entries.push_back({candidate, {line(0), line(1)}, entries.size()});
    for (const Entry& earlier : entries) {
      const bool shares_line = std::ranges::find_first_of(earlier.lines, entries.back().lines) != earlier.lines.end();
      if (!shares_line && !between_same_code(launch.kernel(), *earlier.race, *candidate.race)) continue;
      const auto [kept, merged] = std::minmax({earlier.group, entries.back().group});
      for (Entry& entry : entries) entry.group = entry.group == merged ? kept : entry.group;
    }
  }
  std::ranges::stable_sort(entries, {},
                           [](const Entry& e) { return std::tie(e.group, e.race->equal_values, e.lines); });
  return entries;
}

// The gravest and widest pair stands for the mistake, since only what mends that mends the others.
report::Finding describe_mistake(const engine::Launch& launch, std::span<const Entry> entries) {
  const Entry& chosen = *std::ranges::min_element(entries, {}, [](const Entry& e) { return e.race->gravity(); });
  const bool shares_element = std::ranges::any_of(entries, [&](const Entry& e) {
    const Record &a = e.race->sides[0].record, &b = e.race->sides[1].record;
    return a.site == b.site && !e.race->equal_values && e.race->distance() == chosen.race->distance();
  });
  report::Finding finding = describe_race(launch, *chosen.race, shares_element);
  // Each further object gets a line, so that a reader who mends one does not overlook the others.
  std::set<std::pair<const engine::Allocation*, uint32_t>> objects;
  for (const Entry& entry : entries) {
    finding.count += entry.race->count;
    const auto& [file, line] = entry.lines[0];
    if (objects.emplace(entry.race->target.allocation, entry.race->target.variable).second && line != 0)
      add_location(finding, report::Location{file, line}, "also here");
  }
  if (chosen.exemption != nullptr) chosen.exemption->lower(finding);
  return finding;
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
      check_.report(launch, *history_, global_->records.overflowed());
      global_->clear();
      check_.spare_.push_back(std::move(global_));
    }

   private:
    RaceCheck& check_;
    std::unique_ptr<GlobalHistory> global_;
    std::optional<LaunchHistory> history_;
  };

  void report(const engine::Launch& launch, LaunchHistory& history, bool overflowed) {
    const std::string& kernel = launch.kernel().name;
    if (overflowed) {
      context_.report(
          {.kind = report::Kind::kRace,
           .severity = report::Severity::kNote,
           .message =
               "this launch is too long to remember all its accesses, so races among its last ones may be missed",
           .kernel = kernel});
    }
    std::vector<Candidate> candidates;
    for (const auto& [key, race] : history.races) {
      const Exemption* exemption = find_exemption(gather_evidence(launch.kernel(), history, race));
      const uint64_t serial = race.target.allocation != nullptr ? race.target.allocation->serial : 0;
      context_.raced.insert(serial);
      if (exemption != nullptr && exemption->deletes()) continue;
      candidates.push_back({&race, exemption});
      // A read that ran ahead of its write found nothing there. It may have been wider than the write.
      if (!race.sides[0].record.writes() || !race.sides[1].record.writes())
        context_.excuses.add({Excuse::Cause::kEarlyRead, serial, kernel, race.begin / 16 * 16, race.end + 15});
    }
    const std::vector<Entry> entries = group_races(launch, candidates);
    for (auto begin = entries.begin(); begin != entries.end();) {
      const auto end = std::find_if(begin, entries.end(), [&](const Entry& e) { return e.group != begin->group; });
      context_.report(describe_mistake(launch, {begin, end}));
      begin = end;
    }
  }

  RaceEvidence gather_evidence(const engine::Kernel& kernel, LaunchHistory& history, const Race& race) const {
    const Record &a = race.sides[0].record, &b = race.sides[1].record;
    const SitePair sites = a.writes() ? SitePair{b.site, a.site} : SitePair{a.site, b.site};
    return {.kernel = kernel,
            .race = race,
            .load_is_unused = history.load_use.is_unused(kernel, sites),
            .place_is_polled = race.among_volatiles && history.polled.has(race.target, race.offset),
            .barrier_is_broken = context_.excuses.has(Excuse::Cause::kBrokenBarrier, kernel.name),
            .is_pending_operation = context_.explained_sites.contains({kernel.name, a.site}) ||
                                    context_.explained_sites.contains({kernel.name, b.site})};
  }

  std::vector<std::unique_ptr<GlobalHistory>> spare_;
  std::atomic<int> patience_ = 16;
};

}  // namespace

std::unique_ptr<Check> check_races(Context& context) { return std::make_unique<RaceCheck>(context); }

}  // namespace warpwise::checks
