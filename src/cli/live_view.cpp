#include "cli/live_view.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/symbols.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kQuietStart = 2s, kLong = 30s;
constexpr auto kStaleAfter = 500ms;

std::string rough_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.0f} h", seconds / 3600);
}

// What follows the bar: "3 min left, 1 error; try --sample".
std::string describe_outlook(std::optional<double> seconds_left, uint64_t errors, uint64_t warnings,
                             bool suggests_sample) {
  std::vector<std::string> parts;
  if (seconds_left) parts.push_back(rough_time(*seconds_left) + " left");
  if (errors > 0) parts.push_back(report::counted(errors, "error"));
  if (warnings > 0) parts.push_back(report::counted(warnings, "warning"));
  if (errors + warnings == 0) parts.emplace_back("no findings");
  return fmt::format("{}{}", fmt::join(parts, ", "), suggests_sample ? "; try --sample" : "");
}

}  // namespace

// Launches that are too short to tell of their own progress are counted.
void LiveView::add(const report::LaunchRecord& launch) {
  if (launch.engine_cpu_seconds) latest_ = {report::bare_name(launch.kernel), launches_ += launch.count, 0, "launches"};
}

void LiveView::add(const report::Finding& finding) {
  warnings_ += finding.severity == report::Severity::kWarning;
  if (finding.severity != report::Severity::kError) return;
  ++errors_;
  if (stderr_is_terminal()) unshown_errors_ += printer_.print(finding);
}

void LiveView::draw() {
  const Clock::time_point now = Clock::now();
  if (now - start_ < kQuietStart) return;
  if (!unshown_errors_.empty()) {
    clear();
    print_to_stderr(std::exchange(unshown_errors_, {}));
  }
  const std::optional<report::Progress> progress = std::exchange(latest_, {});
  if (!progress) {
    if (now - drawn_at_ > kStaleAfter) clear();
    return;
  }
  const bool is_long = now - start_ + std::chrono::duration<double>(progress->seconds_left.value_or(0)) > kLong;
  bar_.show(*progress, describe_outlook(progress->seconds_left, errors_, warnings_, suggests_sample_ && is_long));
  drawn_at_ = now;
}

}  // namespace warpwise::cli
