#include "report/printers/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/printers/timing_text.hpp"
#include "report/text.hpp"

namespace warpwise::report {
namespace {

constexpr std::array kSeverityColours = {kRed, kYellow, kCyan};
constexpr size_t kMaxSourceBytes = 200;

std::string_view colour_of(Severity severity) { return kSeverityColours[static_cast<size_t>(severity)]; }

std::string place(const Location& location) { return fmt::format("{}:{}", printable(location.file), location.line); }

// "in reduce: block (1,0,0), thread (0,0,0), and 31 others (96 times)"
std::string circumstances(const Finding& finding) {
  constexpr size_t kLongestKernel = 120;  // The name of one of Thrust's can fill a screen.
  std::string text = finding.kernel ? "in " + shortened(*finding.kernel, kLongestKernel) : "";
  if (!finding.threads.empty()) text += (text.empty() ? "" : ": ") + finding.threads;
  if (finding.count > 1) text += fmt::format("{}({} times)", text.empty() ? "" : " ", finding.count);
  return printable(text);
}

bool blames_shape(const Finding& finding) {
  return finding.kind == Kind::kInvalidLaunch || finding.kind == Kind::kPartialWarp ||
         finding.kind == Kind::kSmallBlocks || finding.kind == Kind::kUnwrittenOutput ||
         finding.kind == Kind::kLowOccupancy;
}

std::string next_steps(const std::vector<Finding>& findings) {
  return fmt::format(
      "`warpwise explain {}` gives the cause and an example{}", name(findings.front().kind),
      std::ranges::any_of(findings, blames_shape) ? ", and `warpwise plan N` a launch shape for N elements" : "");
}

std::string tally(const Report& report) {
  std::string text;
  for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count > 0) text += (text.empty() ? "" : ", ") + counted(count, name(severity));
  }
  if (text.empty()) text = "no findings";

  uint64_t launches = 0;
  for (const LaunchRecord& launch : report.launches) launches += launch.count;
  text += " in " + counted(launches, "launch");
  if (const auto slower = std::ranges::count(report.changes, Trend::kSlower, &Change::trend); slower > 0) {
    text += fmt::format("; {} became slower", counted(slower, "kernel"));
  }
  if (report.suppressed > 0) text += fmt::format(" ({} suppressed)", report.suppressed);
  if (report.timed_out) return text + "; the program was stopped at the timeout";
  if (!report.failures.empty()) return text + "; the run is incomplete";
  if (report.program_status != 0)
    return text + fmt::format("; the program's exit status was {}", report.program_status);
  return text;
}

}  // namespace

std::string TerminalPrinter::print(const Report& report) {
  const std::string_view gap = style_.brief ? "" : "\n";
  std::string text;
  for (const Finding& finding : report.findings) text.append(gap).append(print(finding));
  if (!style_.brief && !report.launches.empty()) text.append(gap).append(format_launches(report));
  if (!report.changes.empty()) text.append(gap).append(format_table(changes_table(report)));

  const bool ran = report.failures.empty() || !text.empty();
  if (!text.empty()) text.append(gap);
  for (const Failure& failure : report.failures) text += print(failure);
  if (style_.names_commands && !report.findings.empty())
    text += labelled("warpwise", kBold, next_steps(report.findings));
  for (const std::string& remark : report.remarks) text += labelled("warpwise", kBold, remark);
  if (ran) text += labelled("warpwise", kBold, tally(report));
  return text;
}

std::string TerminalPrinter::print(const Finding& finding) {
  if (style_.brief) return print_briefly(finding);
  std::string text = labelled(fmt::format("{}[{}]", name(finding.severity), name(finding.kind)),
                              colour_of(finding.severity), finding.message);
  for (const Location& location : finding.locations) text += source_line(location);
  if (const std::string where = circumstances(finding); !where.empty()) text += "  " + where + "\n";
  for (const Note& note : finding.notes) {
    text += labelled("note", kBold, note.location ? note.text + " " + place(*note.location) : note.text);
  }
  if (!finding.help.empty()) text += labelled("help", kGreen, finding.help);
  return text;
}

std::string TerminalPrinter::print_briefly(const Finding& finding) {
  const auto& locations = finding.locations;
  std::string text = (locations.empty() ? "warpwise" : place(locations.front())) + ": " +
                     labelled(name(finding.severity), colour_of(finding.severity),
                              fmt::format("{} [{}]", finding.message, name(finding.kind)));
  for (size_t i = 1; i < locations.size(); ++i) {
    text += place(locations[i]) + ": " +
            labelled("note", kBold, locations[i].label.empty() ? "and here" : locations[i].label);
  }
  for (const Note& note : finding.notes) {
    if (note.location) text += place(*note.location) + ": " + labelled("note", kBold, note.text + " this line");
  }
  return text;
}

std::string TerminalPrinter::print(const Failure& failure) {
  if (style_.brief && failure.location)
    return place(*failure.location) + ": " + labelled("error", kRed, failure.message);
  std::string text = labelled("warpwise: error", kRed, failure.message);
  if (failure.location) text += source_line(*failure.location);
  if (!failure.help.empty()) text += labelled("help", kGreen, failure.help);
  return text;
}

std::string TerminalPrinter::print(const TraceStep& step) {
  std::string text;
  if (step.kernel != traced_kernel_) {
    traced_kernel_ = step.kernel;
    traced_line_.clear();
    text += labelled("trace", kCyan, step.kernel);
  }
  if (step.location && place(*step.location) != traced_line_) {
    traced_line_ = place(*step.location);
    text += source_line(*step.location);
  }
  if (!step.text.empty()) text += "      " + printable(step.text) + "\n";
  return text;
}

std::string TerminalPrinter::source_line(const Location& location) {
  const std::string_view code = sources_.line(location);
  std::string text = "  " + painted(place(location) + ":", kBold);
  if (!code.empty()) text += "  " + printable(code.substr(0, kMaxSourceBytes));
  if (code.size() > kMaxSourceBytes) text += "...";
  if (!location.label.empty()) text += "  " + painted("<- " + printable(location.label), kCyan);
  return text + "\n";
}

std::string TerminalPrinter::labelled(std::string_view label, std::string_view colour, std::string_view text) const {
  return fmt::format("{}: {}\n", painted(label, colour), printable(text));
}

std::string TerminalPrinter::painted(std::string_view text, std::string_view colour) const {
  return style_.colour ? fmt::format("\033[{}m{}\033[0m", colour, text) : std::string(text);
}

}  // namespace warpwise::report
