#include "checks/excuses.hpp"

#include <algorithm>

namespace warpwise::checks {
namespace {

bool leaves_hole(const Excuse& excuse) { return excuse.serial != 0 && excuse.cause <= Excuse::Cause::kRefusedCall; }

bool explains(const Excuse& excuse, const engine::Origin& origin) {
  using Source = engine::Origin::Source;
  if (origin.computed || origin.serial != excuse.serial || origin.offset < excuse.begin || origin.offset >= excuse.end)
    return false;
  if (leaves_hole(excuse)) return true;
  if (origin.kernel != excuse.kernel) return false;
  return excuse.serial != 0 || origin.source == Source::kBlockMemory ||
         (origin.source == Source::kInactiveLane && excuse.cause == Excuse::Cause::kBrokenBarrier);
}

}  // namespace

void Excuses::add(Excuse excuse) {
  examined_ = 1;
  const auto known = std::ranges::find_if(live_, [&](const Entry& entry) {
    const Excuse& other = entry.excuse;
    return std::tie(other.cause, other.serial, other.kernel, other.begin, other.end) ==
           std::tie(excuse.cause, excuse.serial, excuse.kernel, excuse.begin, excuse.end);
  });
  (known != live_.end() ? *known : live_.emplace_back(Entry{std::move(excuse)})).launch = launch_;
}

void Excuses::begin_launch() {
  ++launch_;
  if (live_.empty()) return;
  adopt_origins();
  std::erase_if(live_, [](const Entry& entry) { return !leaves_hole(entry.excuse); });
}

void Excuses::end_holes(uint64_t serial) {
  if (live_.empty()) return;
  adopt_origins();
  std::erase_if(live_, [&](const Entry& entry) { return entry.excuse.serial == serial && entry.launch != launch_; });
}

bool Excuses::covers_hole(uint64_t serial, uint64_t begin, uint64_t end) const {
  return std::ranges::any_of(live_, [&](const Entry& entry) {
    const Excuse& excuse = entry.excuse;
    return leaves_hole(excuse) && excuse.serial == serial && excuse.begin <= begin && end <= excuse.end;
  });
}

bool Excuses::covers(const engine::Origin& origin) {
  adopt_origins();
  return excused_.contains(identity_of(origin));
}

bool Excuses::has(Excuse::Cause cause, const std::string& kernel) const {
  return std::ranges::any_of(
      live_, [&](const Entry& entry) { return entry.excuse.cause == cause && entry.excuse.kernel == kernel; });
}

Excuses::Identity Excuses::identity_of(const engine::Origin& origin) {
  const report::Location line = origin.loaded_at.value_or(report::Location{});
  return {origin.serial, origin.memory + line.file, line.line};
}

// What was computed from excused bytes may reach the host long after the excuse has ended.
void Excuses::adopt_origins() {
  for (const size_t end = origins_.size(); examined_ < end; ++examined_) {
    const engine::Origin& origin = origins_[examined_];
    for (const Entry& entry : live_) {
      if (explains(entry.excuse, origin)) excused_.emplace(identity_of(origin), entry.excuse.cause);
    }
  }
}

}  // namespace warpwise::checks
