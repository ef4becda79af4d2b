#include "checks/host/missing_sync.hpp"

#include <algorithm>
#include <utility>

#include "checks/host/conflicts.hpp"
#include "checks/host/dependent_launch.hpp"
#include "checks/host/pointers.hpp"

namespace warpwise::checks::host {
namespace {

// A step costs two signals. Past this many in a run, a page opens at its first innocent access.
constexpr uint32_t kMaxSteps = 1 << 14;

// While all work is in the default stream, only writes of up to this size get a digest.
constexpr uint64_t kAlwaysDigestedBytes = 64 << 10;

using Entry = PendingUses::Entry;
using Trap = PageGuard::Trap;

bool may_meet(const Activity& activity, const Use& use, const Entry& other) {
  if (use.strength != Strength::kPlain && other.use.strength != Strength::kPlain) return true;
  return (use.strength == Strength::kSignal && other.activity->kernel == nullptr) ||
         (other.use.strength == Strength::kSignal && activity.kernel == nullptr);
}

uint64_t digest_of(const Use& use) {
  const auto* bytes = reinterpret_cast<const char*>(use.allocation->storage.bytes());
  uint64_t digest = 0;
  use.bytes.each_run([&](uint64_t begin, uint64_t end) {
    digest = digest * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()({bytes + begin, end - begin});
  });
  return digest;
}

bool is_plain_store(const Use& use) {
  return use.writes && !use.lifetime && use.strength == Strength::kPlain && !use.allocation->freed;
}

// Asked once `use` has happened.
bool stored_the_same(const Use& use, const Entry& earlier) {
  return is_plain_store(use) && earlier.digest && *earlier.digest == digest_of(earlier.use);
}

Trap trap_that_allows(bool writes) { return writes ? Trap::kNever : Trap::kOnWrites; }

// Registered memory shares its pages with the program's other data, and the engine uses the same mapping.
bool can_guard(const engine::Allocation& allocation) {
  return allocation.host_visible() && allocation.kind != engine::MemoryKind::kRegistered;
}

}  // namespace

MissingSync::MissingSync(const engine::Memory& memory, report::Sink& sink, bool reports)
    : memory_(memory), sink_(sink), reports_(reports), steps_left_(kMaxSteps) {}

void MissingSync::drop_host_knowledge(Clock& clock) const {
  const std::scoped_lock lock(mutex_);
  clock.drop(host_);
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
    return true;
  });
}

void MissingSync::report_conflicts(Activity& activity, const Use& use) {
  const Watched* watched = find(use.allocation);
  if (watched == nullptr || !reports_) return;
  constexpr unsigned kMostNotes = 4;
  unsigned notes = 0;
  watched->uses.each_overlap(use.bytes, use.writes, activity.clock, [&](const Entry& other, uint64_t offset) {
    report::Finding finding =
        (stored_the_same(use, other) ? equal_stores : between_streams)(activity, use, other, offset);
    if (finding.severity == report::Severity::kNote) {
      ++notes;
    } else {
      activity.clock.join(other.activity->clock);
    }
    sink_.add(std::move(finding));
    return notes < kMostNotes;
  });
}

// Without a trigger, the threads of the launch before have ended, and only their writes may not be visible yet.
void MissingSync::report_overtaking(const Activity& activity, const Footprint& footprint) {
  const auto [timeline, tick] = activity.moment;
  Clock clock = activity.clock;
  clock.set({timeline, tick - 2});
  std::optional<report::Finding> first;
  bool met = false;
  for (const Use& use : footprint) {
    const Watched* watched = find(use.allocation);
    if (watched == nullptr || !use.early) continue;
    watched->uses.each_overlap(use.bytes, use.writes, clock, [&](const Entry& other, uint64_t offset) {
      if (other.activity->moment.timeline != timeline || other.activity->kernel == nullptr) return true;
      met |= may_meet(activity, use, other);
      const bool at_risk =
          other.use.writes ? !stored_the_same(use, other) : releases_dependent_early(*other.activity->kernel);
      if (!met && !first && at_risk) first = before_dependency(activity, use, other, offset);
      return true;
    });
  }
  if (first && !met) sink_.add(std::move(*first));
}

Clock MissingSync::record(Activity activity, Footprint footprint) {
  const std::scoped_lock lock(mutex_);
  for (const Use& use : footprint) {
    if (const Watched* watched = find(use.allocation); watched != nullptr && watched->serial != use.allocation->serial)
      forget(*use.allocation);
  }
  for (const Use& use : footprint) follow_signals(activity, use);
  for (const Use& use : footprint) report_conflicts(activity, use);
  if (activity.overtakes && reports_) report_overtaking(activity, footprint);

  const auto shared = std::make_shared<const Activity>(std::move(activity));
  const bool tells_host = shared->awaited || std::ranges::any_of(footprint, [](const Use& use) {
                            return use.writes && use.strength == Strength::kSignal && use.allocation->host_visible();
                          });
  has_other_streams_ |= shared->stream != kDefaultStream;
  for (Use& use : footprint) {
    if (!use.allocation->freed) keep({shared, std::move(use)}, tells_host);
  }
  if (tells_host) retire(shared->clock);
  return shared->clock;
}

// `briefly`: the host is about to have waited for it.
void MissingSync::keep(Entry entry, bool briefly) {
  const Use& use = entry.use;
  engine::Allocation& allocation = *use.allocation;
  const Trap trap = use.writes ? Trap::kAlways : Trap::kOnWrites;
  const bool affordable = has_other_streams_ || use.bytes.end() - use.bytes.begin() <= kAlwaysDigestedBytes;
  if (reports_ && !briefly && affordable && is_plain_store(use)) entry.digest = digest_of(use);
  used_by_[entry.activity->moment.timeline].insert(&allocation);
  Watched& watched = watched_.try_emplace(&allocation, allocation).first->second;
  const auto [begin, end] = watched.uses.add(std::move(entry));
  if (reports_ && !briefly && can_guard(allocation) && watched.pages.tighten(begin, end, trap)) catch_traps(*this);
}

void MissingSync::guard_again(Watched& watched, uint64_t begin, uint64_t end) {
  for (const bool written : {true, false}) {
    watched.uses.hulls(written).each_overlap(
        page_below(begin), page_above(end), [&](uint64_t first, uint64_t last, uint32_t) {
          watched.pages.tighten(std::max(first, page_below(begin)), std::min(last, page_above(end)),
                                written ? Trap::kAlways : Trap::kOnWrites);
        });
  }
}

// Returns whether the timeline has no use of the allocation left.
bool MissingSync::retire(engine::Allocation& allocation, Moment moment) {
  Watched& watched = *find(&allocation);
  const auto [kernel_wrote, timeline_is_empty, loosened] = watched.uses.retire(moment);
  if (kernel_wrote && allocation.host_visible()) written_for_host_.push_back(&allocation);
  if (watched.uses.empty()) {
    watched_.erase(&allocation);
  } else if (watched.pages.loosen(loosened.begin, loosened.end, Trap::kNever)) {
    guard_again(watched, loosened.begin, loosened.end);
  }
  return timeline_is_empty;
}

void MissingSync::retire(const Clock& clock) {
  host_.join(clock);
  for (const Moment moment : clock.latest()) {
    const auto used = used_by_.find(moment.timeline);
    if (used == used_by_.end()) continue;
    std::erase_if(used->second, [&](engine::Allocation* allocation) { return retire(*allocation, moment); });
    if (used->second.empty()) used_by_.erase(used);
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
  std::erase(written_for_host_, &allocation);
  const Watched* watched = find(&allocation);
  if (watched == nullptr) return;
  for (const uint32_t timeline : watched->uses.timelines()) used_by_[timeline].erase(&allocation);
  watched_.erase(&allocation);
}

std::optional<report::Finding> MissingSync::judge_free(engine::Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  std::optional<report::Finding> finding;
  if (const Watched* watched = find(&allocation)) {
    watched->uses.each_overlap(ByteSet(0, allocation.size), true, {}, [&](const Entry& pending, uint64_t /*offset*/) {
      if (!pending.use.lifetime) finding = freed_in_use(pending);
      return !finding;
    });
  }
  return finding;
}

void MissingSync::judge_host_access(engine::Allocation& allocation, uint64_t offset, uint64_t size, bool writes) {
  const Watched* watched = find(&allocation);
  if (watched == nullptr || !reports_) return;
  Clock assumed;
  watched->uses.each_overlap(ByteSet(offset, offset + size), writes, assumed, [&](const Entry& pending, uint64_t byte) {
    if (pending.use.strength == Strength::kSignal) return true;
    sink_.add(against_host(writes, pending, byte));
    assumed.join(pending.activity->clock);
    return true;
  });
  retire(assumed);
}

void MissingSync::before_system_call(uint64_t address, uint64_t size, bool writes) {
  engine::Allocation* allocation = memory_.find(address);
  if (allocation == nullptr || allocation->freed || !can_guard(*allocation)) {
    return sink_.add(forbidden_host_access(allocation, address, writes));
  }
  const std::scoped_lock lock(mutex_);
  const uint64_t offset = address - allocation->address;
  judge_host_access(*allocation, offset, size, writes);
  if (Watched* watched = find(allocation)) watched->pages.loosen(offset, offset + size, trap_that_allows(writes));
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
    watched->pages.loosen(page, at_risk ? page_below(*at_risk) : allocation->size, trap_that_allows(writes));
    return Resume::kRetry;
  }
  watched->pages.loosen(offset, offset + 1, trap_that_allows(writes));
  if (steps_left_ == 0) return Resume::kRetry;
  --steps_left_;
  return Resume::kStep;
}

void MissingSync::after_step(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  engine::Allocation* allocation = memory_.find(address);
  const uint64_t offset = address - allocation->address;
  if (Watched* watched = find(allocation)) guard_again(*watched, offset, offset + 1);
}

}  // namespace warpwise::checks::host
