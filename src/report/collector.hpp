// Builds the report from the messages of a run: one finding for each mistake, and a bounded number of them.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "report/launch_log.hpp"
#include "report/messages.hpp"
#include "report/path_speller.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"
#include "report/suppressions.hpp"

namespace warpwise::report {

inline constexpr size_t kMaxFindingsPerSeverity = 1000;

class Collector {
 public:
  struct Options {
    KindSet checks = KindSet::all();
    std::vector<Suppression> suppressions;
    std::vector<std::string> inputs;  // The source files, as the user spelt them.
  };

  explicit Collector(Options options) : options_(std::move(options)), paths_(options_.inputs) {}

  // Returns the report's entry for this mistake, valid until the next call, or null if the report leaves it out.
  const Finding* add(Finding finding);
  void add(LaunchRecord launch);
  void add(Failure failure);
  void add(Stall stall);
  void add(Remark remark);
  void add(LostLaunches lost) {
    report_.lost_launches += lost.count;
    report_.dropped_launches += lost.dropped;
  }

  size_t finding_count() const { return report_.findings.size(); }
  void respell(Location& location) { location.file = paths_.spell(location.file); }

  Report finish() &&;

 private:
  // A mistake is a kind and a set of lines. Without lines, the kernel and the wording have to stand in for them.
  using Mistake = std::tuple<Kind, std::vector<std::pair<std::string, uint32_t>>, std::string>;
  static Mistake mistake_of(const Finding& finding);

  void respell(Finding& finding);

  Options options_;
  PathSpeller paths_;
  Sources sources_;
  Report report_;
  std::map<Mistake, size_t> finding_index_;
  std::map<Mistake, bool> is_suppressed_;
  std::array<size_t, 3> kept_by_severity_{};
  bool dropped_findings_ = false;
  LaunchLog launches_;
};

}  // namespace warpwise::report
