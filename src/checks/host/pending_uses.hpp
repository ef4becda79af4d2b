// What operations did to one allocation, for as long as the host has not waited for them.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "checks/host/clock.hpp"
#include "checks/host/footprint.hpp"
#include "checks/host/range_index.hpp"

namespace warpwise::checks::host {

inline constexpr std::string_view kDefaultStream = "the default stream", kGraphBranch = "a branch of a graph";

// One operation in a stream.
struct Activity {
  std::string_view call;                   // "cudaMemcpyAsync"
  const engine::Kernel* kernel = nullptr;  // For a launch.
  report::HostSite site;
  std::string_view stream;  // Such as kDefaultStream; empty for one that the program created.
  report::HostSite stream_site;
  Moment moment;
  Clock clock;
  bool awaited = false;        // The call does not return before it has finished.
  bool overtakes = false;      // A dependent launch: its early uses do not follow the operation before it.
  uint32_t stream_number = 0;  // Counts the streams that the program created.
  uint64_t staged_bytes = 0;   // Of an upload whose call looks as if it waited, but returns once they are on their way.
};

class PendingUses {
 public:
  struct Entry {
    std::shared_ptr<const Activity> activity;
    Use use;
    std::optional<uint64_t> digest;  // Of what a write left in its bytes.
    bool folded = false;             // It also has the bytes of later operations of the same kind.
  };
  struct Range {
    uint64_t begin = UINT64_MAX, end = 0;
  };
  struct Retired {
    bool kernel_wrote = false, timeline_is_empty = false;
    Range loosened;  // Where hulls have shrunk.
  };

  // Returns the entry's bytes, with the gap between them and the hull that they join.
  Range add(Entry entry);
  // Drops the entries of one timeline up to this moment.
  Retired retire(Moment moment);
  bool empty() const { return timelines_.empty(); }
  std::vector<uint32_t> timelines() const;

  // Visits, newest first in each timeline, the entries that `clock` does not cover and that share a byte with `bytes`,
  // which one of the two writes. The visitor may advance the clock, and returns whether to go on.
  void each_overlap(const ByteSet& bytes, bool writes, const Clock& clock,
                    const std::function<bool(const Entry&, uint64_t offset)>& visit) const;

  // These two may also count bytes of entries that were retired lately. A hull is the least range around all that one
  // timeline reads, or writes.
  const RangeIndex& hulls(bool written) const { return hulls_[written ? 1 : 0]; }
  std::optional<uint64_t> first_at_risk(uint64_t begin, uint64_t end, bool writes) const;

 private:
  static constexpr uint64_t kLeastFoldedWeight = 2 << 20;

  struct Timeline {
    std::deque<Entry> entries;  // Oldest first.
    // What all entries together read and write, so that most questions need look at none of them.
    std::array<ByteSet, 2> touched;
    size_t retired = 0;  // Since those two were last built.
    uint64_t weight = 0, most_weight = kLeastFoldedWeight;
  };

  void note(uint32_t number, Timeline& timeline, const Use& use);
  static void fold_older_half(Timeline& timeline);

  std::map<uint32_t, Timeline> timelines_;
  std::array<RangeIndex, 2> hulls_;
};

}  // namespace warpwise::checks::host
