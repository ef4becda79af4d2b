#include "report/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace warpwise::report {
namespace {

// The first report of a mistake describes it, unless a later one is more severe or promises more than the mean gain.
void fold(Finding& into, Finding finding) {
  const uint64_t count = into.count + finding.count;
  const double earlier_gain_ns = into.predicted_gain_ns.value_or(0), gain_ns = finding.predicted_gain_ns.value_or(0);
  if (finding.severity < into.severity || gain_ns * into.count > earlier_gain_ns) into = std::move(finding);
  if (into.predicted_gain_ns) into.predicted_gain_ns = earlier_gain_ns + gain_ns;
  into.count = count;
}

}  // namespace

Collector::Mistake Collector::mistake_of(const Finding& finding) {
  std::vector<std::pair<std::string, uint32_t>> lines;
  lines.reserve(finding.locations.size());
  for (const Location& location : finding.locations) lines.emplace_back(location.file, location.line);
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());

  std::string wording;
  if (lines.empty()) {
    wording = finding.message;
    std::erase_if(wording, [](unsigned char c) { return std::isdigit(c); });
    wording += finding.kernel.value_or("");
  }
  // A line that is slow in one kernel may be fast in another.
  if (finding.predicted_gain_ns) wording = finding.kernel.value_or("");
  return {finding.kind, std::move(lines), std::move(wording)};
}

void Collector::respell(Finding& finding) {
  for (Location& location : finding.locations) respell(location);
  for (Note& note : finding.notes) {
    if (note.location) respell(*note.location);
  }
}

const Finding* Collector::add(Finding finding) {
  if (!options_.checks.has(finding.kind)) return nullptr;
  respell(finding);
  Mistake mistake = mistake_of(finding);

  // A rule may name one of the kernels that share a line, so the verdict is kept for each kernel.
  Mistake in_kernel = mistake;
  std::get<std::string>(in_kernel) += finding.kernel.value_or("");
  const auto [verdict, is_new] = is_suppressed_.try_emplace(std::move(in_kernel));
  if (is_new) verdict->second = is_suppressed(finding, options_.suppressions, sources_);
  if (verdict->second) {
    report_.suppressed += is_new;
    return nullptr;
  }

  if (const auto known = finding_index_.find(mistake); known != finding_index_.end()) {
    fold(report_.findings[known->second], std::move(finding));
    return &report_.findings[known->second];
  }
  if (++kept_by_severity_[static_cast<size_t>(finding.severity)] > kMaxFindingsPerSeverity) {
    dropped_findings_ = true;
    return nullptr;
  }
  finding_index_.emplace(std::move(mistake), report_.findings.size());
  return &report_.findings.emplace_back(std::move(finding));
}

void Collector::add(LaunchRecord launch) {
  if (launch.location) respell(*launch.location);
  for (LineCost& line : launch.lines) respell(line.location);
  launches_.add(std::move(launch));
}

void Collector::add(Failure failure) {
  if (failure.location) respell(*failure.location);
  const auto same = [&](const Failure& other) { return other.message == failure.message; };
  if (std::ranges::none_of(report_.failures, same)) report_.failures.push_back(std::move(failure));
}

// Only a warning: its blocks may merely be slow.
void Collector::add(Stall stall) {
  report_.stopped_in_launch = true;
  if (stall.share_done) {
    return add(Remark{fmt::format("`{}` was stopped while it was making progress, with {:.0f}% of its blocks done",
                                  stall.kernel, 100 * *stall.share_done)});
  }
  Finding finding{.kind = Kind::kHang,
                  .severity = Severity::kWarning,
                  .message = "the launch was still running when the time ran out",
                  .kernel = std::move(stall.kernel),
                  .notes = std::move(stall.warps),
                  .help = "check that every loop can end, or allow more time with --timeout"};
  respell(finding);
  const auto located = std::ranges::find_if(finding.notes, [](const Note& note) { return note.location.has_value(); });
  if (located != finding.notes.end()) finding.locations.push_back(*located->location);
  report_.findings.push_back(std::move(finding));
}

void Collector::add(Remark remark) {
  if (remark.location) {
    respell(*remark.location);
    remark.text += fmt::format(" at {}:{}", remark.location->file, remark.location->line);
  }
  auto& remarks = report_.remarks;
  if (std::ranges::find(remarks, remark.text) == remarks.end()) remarks.push_back(std::move(remark.text));
}

Report Collector::finish() && {
  if (dropped_findings_) {
    add(Remark{fmt::format("only the first {} findings of each severity are kept", kMaxFindingsPerSeverity)});
  }
  std::ranges::stable_sort(report_.findings, {}, [](const Finding& finding) {
    return std::pair(finding.severity, -finding.predicted_gain_ns.value_or(0));
  });
  report_.launches = std::move(launches_).finish();
  return std::move(report_);
}

}  // namespace warpwise::report
