// What operations did to one allocation, for as long as the host has not waited for them.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "checks/host/clock.hpp"
#include "checks/host/footprint.hpp"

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
  bool awaited = false;  // The call does not return before it has finished.
};

class PendingUses {
 public:
  struct Entry {
    std::shared_ptr<const Activity> activity;
    Use use;
  };
  struct Range {
    uint64_t begin = 0, end = 0;
    bool written = false;

    bool operator==(const Range&) const = default;
  };

  void add(Entry entry);
  // Drops what `clock` covers. Returns whether a kernel's write was among it.
  bool retire(const Clock& clock);
  bool empty() const { return timelines_.empty(); }

  // Visits, newest first, the entries that `clock` does not cover and that share a byte with `bytes`, which one of the
  // two writes. The visitor may advance the clock.
  void each_overlap(const ByteSet& bytes, bool writes, const Clock& clock,
                    const std::function<void(const Entry&, uint64_t offset)>& visit) const;

  // These two may also count bytes of entries that were retired lately.
  std::vector<Range> hulls() const;  // Those that are only read come first.
  std::optional<uint64_t> first_at_risk(uint64_t begin, uint64_t end, bool writes) const;

 private:
  struct Timeline {
    std::deque<Entry> entries;  // Oldest first.
    ByteSet read, written;      // By all entries together, so that most questions need look at none of them.
    size_t retired = 0;         // Since those two were last built.

    void note(const Use& use) { (use.writes ? written : read).add(use.bytes); }
  };
  std::map<uint32_t, Timeline> timelines_;
};

}  // namespace warpwise::checks::host
