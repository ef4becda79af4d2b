#include "checks/host/pending_uses.hpp"

#include <algorithm>

namespace warpwise::checks::host {

// Whatever is unordered with an entry is also unordered with a later one of the same timeline, so a repeat replaces
// the original, and a loop of launches takes no more memory than its first turn.
void PendingUses::add(Entry entry) {
  constexpr size_t kLookBack = 32;
  Timeline& timeline = timelines_[entry.activity->moment.timeline];
  auto& entries = timeline.entries;
  const Use& use = entry.use;
  const auto repeated =
      std::find_if(entries.end() - std::min(entries.size(), kLookBack), entries.end(), [&](auto& old) {
        return old.use.writes == use.writes && old.use.site == use.site && old.use.bytes.same_as(use.bytes);
      });
  if (repeated != entries.end()) {
    entries.erase(repeated);
  } else {
    timeline.note(use);
  }
  entries.push_back(std::move(entry));
}

bool PendingUses::retire(const Clock& clock) {
  bool kernel_wrote = false;
  for (auto& [index, timeline] : timelines_) {
    auto& entries = timeline.entries;
    for (; !entries.empty() && clock.covers(entries.front().activity->moment); entries.pop_front()) {
      kernel_wrote |= entries.front().use.writes && entries.front().activity->kernel != nullptr;
      ++timeline.retired;
    }
    if (timeline.retired < entries.size()) continue;
    timeline.read = {};
    timeline.written = {};
    timeline.retired = 0;
    for (const Entry& entry : entries) timeline.note(entry.use);
  }
  std::erase_if(timelines_, [](const auto& timeline) { return timeline.second.entries.empty(); });
  return kernel_wrote;
}

void PendingUses::each_overlap(const ByteSet& bytes, bool writes, const Clock& clock,
                               const std::function<void(const Entry&, uint64_t)>& visit) const {
  for (const auto& [index, timeline] : timelines_) {
    const auto& entries = timeline.entries;
    if (clock.covers(entries.back().activity->moment)) continue;
    if (!bytes.any_in_common(timeline.written) && !(writes && bytes.any_in_common(timeline.read))) continue;
    for (auto entry = entries.rbegin(); entry != entries.rend() && !clock.covers(entry->activity->moment); ++entry) {
      if (!writes && !entry->use.writes) continue;
      if (const auto offset = bytes.any_in_common(entry->use.bytes)) visit(*entry, *offset);
    }
  }
}

std::vector<PendingUses::Range> PendingUses::hulls() const {
  std::vector<Range> hulls;
  for (const bool written : {false, true}) {
    for (const auto& [index, timeline] : timelines_) {
      const ByteSet& bytes = written ? timeline.written : timeline.read;
      if (!bytes.empty()) hulls.push_back({bytes.begin(), bytes.end(), written});
    }
  }
  return hulls;
}

std::optional<uint64_t> PendingUses::first_at_risk(uint64_t begin, uint64_t end, bool writes) const {
  std::optional<uint64_t> first;
  for (const auto& [index, timeline] : timelines_) {
    if (const auto found = timeline.written.first_in(begin, first.value_or(end))) first = found;
    if (const auto found = writes ? timeline.read.first_in(begin, first.value_or(end)) : std::nullopt) first = found;
  }
  return first;
}

}  // namespace warpwise::checks::host
