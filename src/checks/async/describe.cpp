// The words for hazards and for waits that never end.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "checks/async/hazard.hpp"
#include "checks/fault_log.hpp"

namespace warpwise::checks::async {
namespace {

using engine::AccessKind;
using engine::Async;
using engine::Launch;

const char* noun(const Use& use) {
  switch (use.operation) {
    case Async::kCopy:
      return "asynchronous copy";
    case Async::kBulkCopy:
      return "bulk copy";
    case Async::kTensorCopy:
      return "tensor copy";
    case Async::kRemoteStore:
      return "asynchronous store";
    case Async::kProduct:
      return "wgmma";
    default:
      return use.kind == AccessKind::kLoad ? "read" : use.kind == AccessKind::kStore ? "write" : "update";
  }
}

std::string with_article(const Use& use) {
  return fmt::format("{} {}", std::string_view("au").find(noun(use)[0]) != std::string_view::npos ? "an" : "a",
                     noun(use));
}

// "a tensor copy writes"
std::string subject(const Use& use) {
  constexpr const char* kVerbs[] = {"reads", "writes", "updates"};
  return fmt::format("{} {}", use.is_ordinary() ? "a thread" : with_article(use), kVerbs[static_cast<int>(use.kind)]);
}

std::string name_of(const Launch& launch, uint32_t variable) {
  const std::string& name = launch.kernel().shared[variable].name;
  return name.empty() ? "dynamic shared memory" : fmt::format("shared variable `{}`", name);
}

std::string advice_on_group(const Hazard& hazard, Queue queue) {
  constexpr const char* kWaits[] = {"cp.async.wait_group or __pipeline_wait_prior", "cp.async.bulk.wait_group",
                                    "wgmma.wait_group"};
  const char *wait = kWaits[static_cast<int>(queue)], *what = queue == Queue::kProducts ? "product" : "copy";
  const Groups::Standing& standing = hazard.standing;
  if (hazard.waited) {
    return fmt::format(
        "a wait covers only the threads that make it: put a barrier between the wait for this {} and the later access",
        what);
  }
  if (!standing.committed)
    return fmt::format("commit the {} to a group and then wait for it with {}; a wait covers only what is committed",
                       what, wait);
  if (standing.wait == nullptr)
    return fmt::format("wait for the {} with {} first; a barrier alone does not complete it", what, wait);
  return fmt::format("the wait leaves the newest {} pending, and this {} has {} after it: make the wait's count {}",
                     counted(standing.spared, "group"), what, counted(standing.newer_groups, "group"),
                     standing.newer_groups);
}

void explain_unordered(const Launch& launch, const Hazard& hazard, report::Finding& finding) {
  const Use &later = hazard.later.use, &earlier = hazard.earlier.use;
  const std::string variable = name_of(launch, hazard.variable);
  if (earlier.is_ordinary() && later.is_ordinary()) {
    finding.message =
        fmt::format("unordered {} and {} of {} by threads of a cluster", noun(later), noun(earlier), variable);
    finding.help = "__syncthreads() orders only one block: put cluster.sync() between the two accesses";
    return;
  }
  finding.message = fmt::format("{} {} while {} may still be {} it", subject(later), variable,
                                earlier.is_ordinary() ? "another thread" : with_article(earlier),
                                earlier.writes() ? "writing" : "reading");
  if (hazard.first_write && later.end == Use::End::kWithPhase) {
    finding.help = fmt::format(
        "the {} has not waited for this data: wait on the {}'s mbarrier before it, with the parity of its phase",
        noun(earlier), noun(later));
  } else if (earlier.is_ordinary()) {
    finding.help = fmt::format(
        "let the thread that starts the {} wait for the others first: at a barrier, or at an mbarrier at which they "
        "arrive afterwards",
        noun(later));
  } else if (earlier.end == Use::End::kWithGroup) {
    finding.help = advice_on_group(hazard, earlier.queue());
    if (hazard.waited || later.end != Use::End::kWithPhase) return;
    finding.help += "; hand a stage back only after that wait, and refill it only after waiting for that";
  } else {
    finding.help = fmt::format(
        "wait on the {}'s mbarrier first; if there is such a wait, check its parity, and that expect_tx counts the "
        "bytes of every copy in the phase",
        noun(earlier));
  }
}

void explain(const Launch& launch, const Hazard& hazard, report::Finding& finding) {
  using enum Hazard::Kind;
  const Use& later = hazard.later.use;
  const auto variable = [&] { return name_of(launch, hazard.variable); };
  switch (hazard.kind) {
    case kNotStarted:
      finding.message = fmt::format("{} {} of another block, which may not have started", subject(later), variable());
      finding.help = "put cluster.sync() before the first access to another block's shared memory";
      break;
    case kNotInitialised:
      finding.message = fmt::format("an mbarrier in {} is used before it is sure to be initialised", variable());
      finding.help = "put __syncthreads() after mbarrier.init, or cluster.sync() if other blocks use the barrier";
      break;
    case kSumsPending:
      finding.message = "the sums of a wgmma are read while it may still be writing them";
      finding.help = advice_on_group(hazard, Queue::kProducts);
      break;
    case kUnordered:
      return explain_unordered(launch, hazard, finding);
    case kNoProxyFence:
      finding.message =
          fmt::format("{} {}, but no proxy fence has made an earlier write visible to it", subject(later), variable());
      finding.help = "put fence.proxy.async between the write and the barrier that follows it";
      break;
    case kExited:
      finding.message = fmt::format(
          "a block may exit while {} its {}",
          later.is_ordinary() ? "another block still uses" : with_article(later) + " still uses", variable());
      finding.help =
          later.remote || (later.end == Use::End::kWithPhase && !later.writes())
              ? "put cluster.sync() at the end of the kernel, so that every block outlives the accesses to its memory"
          : later.end == Use::End::kWithPhase
              ? "wait on the copy's mbarrier before the block ends"
              : "commit the copy and wait for it with cp.async.bulk.wait_group.read 0 before the thread ends";
      if (!later.remote) finding.severity = report::Severity::kWarning;
      break;
    case kNoProductFence:
      finding.severity = report::Severity::kWarning;
      finding.message = "no wgmma.fence comes before the first wgmma";
      finding.help = "put wgmma.fence before it, and wherever other instructions have written its registers";
      break;
  }
}

report::Finding describe_hazard(const Launch& launch, const Hazard& hazard) {
  using enum Hazard::Kind;
  report::Finding finding{.kind = report::Kind::kRace, .kernel = launch.kernel().name, .count = 0};
  explain(launch, hazard, finding);
  for (const Hazard::Side* side : {&hazard.later, &hazard.earlier}) {
    const bool initialises = hazard.kind == kNotInitialised && side == &hazard.earlier;
    const char* what = initialises ? "initialised" : hazard.kind == kNotInitialised ? "used" : noun(side->use);
    const std::string thread = describe_thread(launch, side->block, side->use.warp * engine::kLanes + side->lane);
    add_location(finding, innermost_line(launch, *side->use.site), fmt::format("{} by {}", what, thread));
  }
  if (hazard.kind != kSumsPending && hazard.kind != kNoProductFence)
    finding.threads = fmt::format("byte {}", hazard.offset);
  if (hazard.standing.wait != nullptr && !hazard.waited && hazard.kind != kExited)
    finding.notes.push_back({"left pending by the wait at", innermost_line(launch, *hazard.standing.wait)});
  return finding;
}

auto rank_of(const Hazard& hazard) { return std::tuple(hazard.later.block, hazard.order, hazard.later.use.warp); }

std::string describe_lack(const Wait& wait) {
  const auto arrivals = [&] {
    return fmt::format("{} of its {}", uint64_t{wait.state.pending}, counted(wait.state.expected, "arrival"));
  };
  if (wait.bytes_expected == wait.bytes_delivered) return "lacks " + arrivals();
  const std::string bytes =
      fmt::format("expects {} bytes and has received {}", wait.bytes_expected, wait.bytes_delivered);
  return wait.state.pending == 0 ? bytes : fmt::format("{}, and lacks {}", bytes, arrivals());
}

}  // namespace

void Evidence::add(const Hazard& hazard) {
  const auto [entry, added] =
      hazards.try_emplace({hazard.kind, hazard.later.use.site->index, hazard.earlier.use.site->index}, hazard);
  if (added) return;
  const uint64_t count = entry->second.count + hazard.count;
  if (rank_of(hazard) < rank_of(entry->second)) entry->second = hazard;
  entry->second.count = count;
}

void Evidence::merge(const Evidence& other) {
  for (const auto& [key, hazard] : other.hazards) add(hazard);
  waits.insert(waits.end(), other.waits.begin(), other.waits.end());
}

// Hazards that share a line are one mistake, for which the first cause stands.
std::vector<report::Finding> describe_hazards(const Launch& launch, const Evidence& evidence) {
  std::vector<const Hazard*> hazards;
  hazards.reserve(evidence.hazards.size());
  for (const auto& [key, hazard] : evidence.hazards) hazards.push_back(&hazard);
  std::ranges::stable_sort(hazards, {}, [](const Hazard* hazard) { return std::pair(hazard->kind, rank_of(*hazard)); });
  std::vector<report::Finding> findings;
  using Line = std::pair<std::string, uint32_t>;
  std::map<Line, size_t> finding_at;
  for (const Hazard* hazard : hazards) {
    report::Finding finding = describe_hazard(launch, *hazard);
    std::vector<Line> keys;
    keys.reserve(finding.locations.size() + 1);
    for (const report::Location& location : finding.locations) keys.emplace_back(location.file, location.line);
    // One barrier is missing at the start or at the end of a block, however many accesses need it.
    if (hazard->kind <= Hazard::Kind::kNotInitialised) keys.emplace_back("start", 0);
    if (hazard->kind == Hazard::Kind::kExited) keys.emplace_back("end", 0);
    size_t number = findings.size();
    for (const Line& key : keys) number = std::min(number, finding_at.contains(key) ? finding_at[key] : number);
    for (const Line& key : keys) finding_at.try_emplace(key, number);
    if (number == findings.size()) findings.push_back(std::move(finding));
    findings[number].count += hazard->count;
  }
  return findings;
}

report::Finding describe_waits(const Launch& launch, std::vector<Wait> waits) {
  // A barrier whose bytes do not add up is the cause, and the others wait because of it.
  const auto miscounted = [](const Wait& wait) {
    return wait.bytes_expected != wait.bytes_delivered && wait.state.pending == 0;
  };
  std::ranges::sort(waits, {},
                    [&](const Wait& wait) { return std::tuple(!miscounted(wait), wait.block, wait.thread); });
  const Wait& first = waits.front();
  const auto barrier = [&](const Wait& wait) {
    return fmt::format("the mbarrier at byte {} of {}", wait.offset, name_of(launch, wait.variable));
  };
  report::Finding finding{.kind = report::Kind::kHang,
                          .message = fmt::format("the wait never ends: {} {}", barrier(first), describe_lack(first)),
                          .kernel = launch.kernel().name,
                          .help = miscounted(first)
                                      ? "make expect_tx the sum of the bytes that the phase's copies bring, with those "
                                        "that other blocks multicast; a box counts whole, even over the tensor's edge"
                                      : "check that the count in mbarrier.init is the number of arrivals in each "
                                        "phase, and that the parity of the wait flips with each phase, beginning at 0"};
  std::set<const engine::Site*> shown;
  for (const Wait& wait : waits) {
    if (!shown.insert(wait.site).second) continue;
    const auto line = innermost_line(launch, *wait.site);
    add_location(finding, line, "waits here");
    finding.notes.push_back(
        {fmt::format("{} waits for phase {} of {}, which {}", describe_thread(launch, wait.block, wait.thread),
                     wait.phases, barrier(wait), describe_lack(wait)),
         line});
  }
  const auto point_to = [&](const engine::Site* site, const char* label) {
    if (site != nullptr) add_location(finding, innermost_line(launch, *site), label);
  };
  point_to(miscounted(first) ? first.expected_at : first.initialised_at,
           miscounted(first) ? "the bytes are expected here" : "its count is set here");
  if (miscounted(first)) point_to(first.delivered_at, "the latest bytes came from here");
  for (const engine::Position& position : launch.positions()) {
    const auto same_line = [&](const report::Location& known) {
      return position.location && known.line == position.location->line && known.file == position.location->file;
    };
    if (std::ranges::none_of(finding.locations, same_line))
      finding.notes.push_back({position.description, position.location});
  }
  return finding;
}

}  // namespace warpwise::checks::async
