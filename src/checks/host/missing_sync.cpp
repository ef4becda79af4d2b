#include "checks/host/missing_sync.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"
#include "report/host_site.hpp"

namespace warpwise::checks::host {
namespace {

// A step costs two signals. Past this many in a run, a page opens at its first innocent access.
constexpr uint32_t kMaxSteps = 1 << 14;

using Entry = PendingUses::Entry;

bool may_meet(const Activity& activity, const Use& use, const Entry& other) {
  if (use.strength != Strength::kPlain && other.use.strength != Strength::kPlain) return true;
  return (use.strength == Strength::kSignal && other.activity->kernel == nullptr) ||
         (other.use.strength == Strength::kSignal && activity.kernel == nullptr);
}

std::string actor(const Activity& activity) {
  return activity.kernel != nullptr ? fmt::format("kernel `{}`", activity.kernel->name) : std::string(activity.call);
}

void add_side(report::Finding& finding, const Activity& activity, const Use& use, std::string_view when) {
  const auto lines = use.site != nullptr ? use.site->user_lines() : std::vector<report::Location>{};
  if (auto location = lines.empty() ? resolve(activity.site) : lines.front()) {
    location->label = fmt::format("{}{}", when, use.writes ? "write" : "read");
    finding.locations.push_back(*location);
  }
  if (!lines.empty()) add_note(finding, actor(activity) + " was launched at", activity.site);
  if (activity.stream.empty()) {
    add_note(finding, actor(activity) + " runs in the stream created at", activity.stream_site);
  } else {
    finding.notes.push_back({fmt::format("{} runs in {}", actor(activity), activity.stream)});
  }
}

std::string stream_advice(const Activity& later, const Activity& earlier) {
  if (later.stream == kGraphBranch || earlier.stream == kGraphBranch) {
    return "make one node of the graph depend on the other; while capturing, use cudaEventRecord and "
           "cudaStreamWaitEvent";
  }
  const bool involves_default = later.stream == kDefaultStream || earlier.stream == kDefaultStream;
  return fmt::format("{}record an event after {} and pass it to cudaStreamWaitEvent before {}, or use one stream",
                     involves_default ? "a non-blocking stream is not ordered with the default stream: " : "",
                     actor(earlier), actor(later));
}

report::Finding between_streams(const Activity& activity, const Use& use, const Entry& earlier, uint64_t offset) {
  report::Finding finding{.kind = report::Kind::kMissingSync};
  finding.message = fmt::format("{} {} {} while {} may still be {} it in another stream", actor(activity),
                                use.writes ? "writes" : "reads", describe(*use.allocation), actor(*earlier.activity),
                                earlier.use.writes ? "writing" : "reading");
  if (activity.kernel != nullptr) finding.kernel = activity.kernel->name;
  add_side(finding, activity, use, "");
  add_side(finding, *earlier.activity, earlier.use, "unordered ");
  add_note(finding, fmt::format("both touch byte {} of the memory allocated at", offset), use.allocation->allocated_at);
  finding.help = stream_advice(activity, *earlier.activity);
  return finding;
}

report::Finding against_host(bool writes, const Entry& pending, uint64_t offset) {
  const engine::Allocation& allocation = *pending.use.allocation;
  report::Finding finding{.kind = report::Kind::kMissingSync};
  finding.message =
      fmt::format("the host {} {} while {} may still be {} it", writes ? "writes" : "reads", describe(allocation),
                  actor(*pending.activity), pending.use.writes ? "writing" : "reading");
  if (auto location = report::capture_host_site()()) {
    location->label = writes ? "write" : "read";
    finding.locations.push_back(*location);
  }
  add_side(finding, *pending.activity, pending.use, "unfinished ");
  add_note(finding, fmt::format("both touch byte {} of the memory allocated at", offset), allocation.allocated_at);
  finding.help = fmt::format(
      "{} returns before its work is done: call cudaStreamSynchronize or cudaDeviceSynchronize "
      "first",
      pending.activity->kernel != nullptr ? "a launch" : pending.activity->call);
  return finding;
}

// Registered memory shares its pages with the program's other data, and the engine uses the same mapping.
bool can_guard(const engine::Allocation& allocation) {
  return allocation.host_visible() && allocation.kind != engine::MemoryKind::kRegistered;
}

}  // namespace

MissingSync::MissingSync(const engine::Memory& memory, report::Sink& sink, bool reports)
    : memory_(memory), sink_(sink), reports_(reports), steps_left_(kMaxSteps) {}

void MissingSync::add_host_knowledge(Clock& clock) const {
  const std::scoped_lock lock(mutex_);
  clock.join(host_);
}

bool MissingSync::host_has_waited_for(const Clock& clock) const {
  const std::scoped_lock lock(mutex_);
  return host_.covers(clock);
}

MissingSync::Watched* MissingSync::find(engine::Allocation* allocation) {
  const auto found = watched_.find(allocation);
  return found != watched_.end() ? &found->second : nullptr;
}

void MissingSync::follow_signals(Activity& activity, const Use& use) {
  const Watched* watched = find(use.allocation);
  if (watched == nullptr) return;
  watched->uses.each_overlap(use.bytes, use.writes, activity.clock, [&](const Entry& other, uint64_t /*offset*/) {
    if (may_meet(activity, use, other)) activity.clock.join(other.activity->clock);
  });
}

void MissingSync::report_conflicts(Activity& activity, const Use& use) {
  const Watched* watched = find(use.allocation);
  if (watched == nullptr || !reports_) return;
  watched->uses.each_overlap(use.bytes, use.writes, activity.clock, [&](const Entry& other, uint64_t offset) {
    sink_.add(between_streams(activity, use, other, offset));
    activity.clock.join(other.activity->clock);
  });
}

Clock MissingSync::record(Activity activity, Footprint footprint) {
  const std::scoped_lock lock(mutex_);
  for (const Use& use : footprint) follow_signals(activity, use);
  for (const Use& use : footprint) report_conflicts(activity, use);

  const auto shared = std::make_shared<const Activity>(std::move(activity));
  const bool tells_host = shared->awaited || std::ranges::any_of(footprint, [](const Use& use) {
                            return use.writes && use.strength == Strength::kSignal && use.allocation->host_visible();
                          });
  for (Use& use : footprint) {
    engine::Allocation& allocation = *use.allocation;
    if (allocation.freed) continue;
    Watched& watched = watched_.try_emplace(&allocation, allocation.address).first->second;
    watched.uses.add({shared, std::move(use)});
    if (!tells_host) guard(allocation, watched);
  }
  if (tells_host) retire(shared->clock);
  return shared->clock;
}

void MissingSync::guard(const engine::Allocation& allocation, Watched& watched) {
  if (reports_ && can_guard(allocation) && watched.pages.guard(watched.uses.hulls())) catch_traps(*this);
}

void MissingSync::retire(const Clock& clock) {
  host_.join(clock);
  for (auto entry = watched_.begin(); entry != watched_.end();) {
    auto& [allocation, watched] = *entry;
    if (watched.uses.retire(host_) && allocation->host_visible()) written_for_host_.push_back(allocation);
    if (watched.uses.empty()) {
      entry = watched_.erase(entry);
    } else {
      guard(*allocation, watched);
      ++entry;
    }
  }
}

std::vector<engine::Allocation*> MissingSync::hand_over(const Clock& clock) {
  const std::scoped_lock lock(mutex_);
  if (!host_.covers(clock)) retire(clock);
  std::vector<engine::Allocation*> written = std::exchange(written_for_host_, {});
  std::ranges::sort(written, {}, &engine::Allocation::serial);
  written.erase(std::unique(written.begin(), written.end()), written.end());
  return written;
}

void MissingSync::forget(engine::Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  watched_.erase(&allocation);
  std::erase(written_for_host_, &allocation);
}

void MissingSync::judge_host_access(engine::Allocation& allocation, uint64_t offset, uint64_t size, bool writes) {
  const Watched* watched = find(&allocation);
  if (watched == nullptr || !reports_) return;
  Clock assumed = host_;
  watched->uses.each_overlap(ByteSet(offset, offset + size), writes, assumed, [&](const Entry& pending, uint64_t byte) {
    if (pending.use.strength == Strength::kSignal) return;
    sink_.add(against_host(writes, pending, byte));
    assumed.join(pending.activity->clock);
  });
  if (!host_.covers(assumed)) retire(assumed);
}

void MissingSync::before_system_call(uint64_t address, uint64_t size, bool writes) {
  engine::Allocation* allocation = memory_.find(address);
  if (allocation == nullptr || allocation->freed || !can_guard(*allocation)) {
    return sink_.add(forbidden_host_access(allocation, address, writes));
  }
  const std::scoped_lock lock(mutex_);
  const uint64_t offset = address - allocation->address;
  judge_host_access(*allocation, offset, size, writes);
  if (Watched* watched = find(allocation)) watched->pages.open(offset, offset + size, writes);
}

TrapHandler::Resume MissingSync::on_access(uint64_t address, bool writes) {
  engine::Allocation* allocation = memory_.find(address);
  if (allocation == nullptr || allocation->freed || !can_guard(*allocation) ||
      address - allocation->address >= page_above(allocation->size)) {
    sink_.add(forbidden_host_access(allocation, address, writes));
    return Resume::kCrash;
  }
  const std::scoped_lock lock(mutex_);
  const uint64_t offset = address - allocation->address, page = page_below(offset);
  judge_host_access(*allocation, offset, 1, writes);
  Watched* watched = find(allocation);
  if (watched == nullptr) return Resume::kRetry;

  const auto at_risk = watched->uses.first_at_risk(page, allocation->size, writes);
  if (!at_risk || page_below(*at_risk) != page) {
    watched->pages.open(page, at_risk ? page_below(*at_risk) : allocation->size, writes);
    return Resume::kRetry;
  }
  watched->pages.open(offset, offset + 1, writes);
  if (steps_left_ == 0) return Resume::kRetry;
  --steps_left_;
  return Resume::kStep;
}

void MissingSync::after_step(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  engine::Allocation* allocation = memory_.find(address);
  if (Watched* watched = find(allocation)) watched->pages.close(address - allocation->address);
}

}  // namespace warpwise::checks::host
