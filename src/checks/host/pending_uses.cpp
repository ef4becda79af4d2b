#include "checks/host/pending_uses.hpp"

#include <algorithm>

namespace warpwise::checks::host {
namespace {

uint64_t weight_of(const PendingUses::Entry& entry) {
  return sizeof entry + sizeof(Activity) + entry.use.bytes.weight();
}

}  // namespace

void PendingUses::note(uint32_t number, Timeline& timeline, const Use& use) {
  ByteSet& touched = timeline.touched[use.writes ? 1 : 0];
  RangeIndex& hulls = hulls_[use.writes ? 1 : 0];
  const uint64_t begin = touched.begin(), end = touched.end();
  touched.add(use.bytes);
  if (begin == touched.begin() && end == touched.end()) return;
  hulls.remove(begin, end, number);
  hulls.add(touched.begin(), touched.end(), number);
}

// Whatever is unordered with an entry is also unordered with a later one of the same timeline, so a repeat replaces
// the original, and a loop of launches takes no more memory than its first turn.
PendingUses::Range PendingUses::add(Entry entry) {
  constexpr size_t kLookBack = 32;
  const uint32_t number = entry.activity->moment.timeline;
  Timeline& timeline = timelines_[number];
  auto& entries = timeline.entries;
  const Use& use = entry.use;
  const ByteSet& hull = timeline.touched[use.writes ? 1 : 0];
  Range joined{use.bytes.begin(), use.bytes.end()};
  if (!hull.empty()) joined = {std::min(joined.begin, hull.end()), std::max(joined.end, hull.begin())};

  const auto repeated =
      std::find_if(entries.end() - std::min(entries.size(), kLookBack), entries.end(), [&](auto& old) {
        return old.use.writes == use.writes && old.use.site == use.site && old.use.lifetime == use.lifetime &&
               old.use.bytes.same_as(use.bytes);
      });
  if (repeated != entries.end()) {
    entries.erase(repeated);
  } else {
    note(number, timeline, use);
    timeline.weight += weight_of(entry);
  }
  entries.push_back(std::move(entry));
  if (timeline.weight > timeline.most_weight) fold_older_half(timeline);
  return joined;
}

// For the same reason, bytes can be moved to an earlier entry without causing a false alarm. That bounds the memory of
// a program that never waits, and misses only an operation that follows the earlier entry but not the later one.
void PendingUses::fold_older_half(Timeline& timeline) {
  std::deque<Entry> kept;
  std::map<std::tuple<const engine::Site*, std::string_view, bool, Strength, bool>, Entry*> firsts;
  uint64_t passed = 0;
  for (Entry& entry : timeline.entries) {
    const Use& use = entry.use;
    passed += weight_of(entry);
    Entry*& first = firsts[{use.site, entry.activity->call, use.writes, use.strength, use.lifetime}];
    if (first == nullptr || passed > timeline.weight - kLeastFoldedWeight / 2) {
      first = &kept.emplace_back(std::move(entry));
    } else {
      first->use.bytes.add(use.bytes);
      first->digest.reset();
      first->folded = true;
    }
  }
  timeline.entries = std::move(kept);
  timeline.weight = 0;
  for (const Entry& entry : timeline.entries) timeline.weight += weight_of(entry);
  timeline.most_weight = std::max(kLeastFoldedWeight, 2 * timeline.weight);
}

PendingUses::Retired PendingUses::retire(Moment moment) {
  Timeline& timeline = timelines_[moment.timeline];
  auto& entries = timeline.entries;
  Retired retired;
  for (; !entries.empty() && entries.front().activity->moment.tick <= moment.tick; entries.pop_front()) {
    retired.kernel_wrote |= entries.front().use.writes && entries.front().activity->kernel != nullptr;
    timeline.weight -= weight_of(entries.front());
    ++timeline.retired;
  }
  if (timeline.retired < entries.size()) return retired;

  for (const size_t written : {0, 1}) {
    const ByteSet old = std::move(timeline.touched[written]);
    hulls_[written].remove(old.begin(), old.end(), moment.timeline);
    retired.loosened = {std::min(retired.loosened.begin, old.begin()), std::max(retired.loosened.end, old.end())};
  }
  timeline.touched = {};
  timeline.retired = 0;
  for (const Entry& entry : entries) note(moment.timeline, timeline, entry.use);
  retired.timeline_is_empty = entries.empty();
  if (entries.empty()) timelines_.erase(moment.timeline);
  return retired;
}

std::vector<uint32_t> PendingUses::timelines() const {
  std::vector<uint32_t> numbers;
  numbers.reserve(timelines_.size());
  for (const auto& [number, timeline] : timelines_) numbers.push_back(number);
  return numbers;
}

void PendingUses::each_overlap(const ByteSet& bytes, bool writes, const Clock& clock,
                               const std::function<bool(const Entry&, uint64_t)>& visit) const {
  std::set<uint32_t> near;
  for (size_t written = writes ? 0 : 1; written < 2; ++written) {
    hulls_[written].each_overlap(bytes.begin(), bytes.end(), [&](uint64_t, uint64_t, uint32_t number) {
      const Timeline& timeline = timelines_.at(number);
      if (!clock.covers(timeline.entries.back().activity->moment) && bytes.any_in_common(timeline.touched[written]))
        near.insert(number);
    });
  }
  for (const uint32_t number : near) {
    const auto& entries = timelines_.at(number).entries;
    for (auto entry = entries.rbegin(); entry != entries.rend() && !clock.covers(entry->activity->moment); ++entry) {
      if (!writes && !entry->use.writes) continue;
      const auto offset = bytes.any_in_common(entry->use.bytes);
      if (offset && !visit(*entry, *offset)) return;
    }
  }
}

std::optional<uint64_t> PendingUses::first_at_risk(uint64_t begin, uint64_t end, bool writes) const {
  std::optional<uint64_t> first;
  for (size_t written = writes ? 0 : 1; written < 2; ++written) {
    hulls_[written].each_overlap(begin, first.value_or(end), [&](uint64_t, uint64_t, uint32_t number) {
      if (const auto found = timelines_.at(number).touched[written].first_in(begin, first.value_or(end))) first = found;
    });
  }
  return first;
}

}  // namespace warpwise::checks::host
