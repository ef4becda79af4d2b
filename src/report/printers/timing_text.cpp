#include "report/printers/timing_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/printers/tuning_text.hpp"
#include "report/text.hpp"

namespace warpwise::report {
namespace {

using Label = Statement::Label;

constexpr size_t kMostRows = 32;
constexpr size_t kMostKernelBytes = 48;

const std::vector<LaunchRecord>& listed_launches(const Report& report) {
  return report.launches.size() <= kMostRows ? report.launches : report.distinct_launches;
}

std::vector<std::string> timed_row(const LaunchRecord& launch) {
  const bool repeated = launch.count > 1;
  std::vector<std::string> row = {
      printable(launch.variant),
      short_kernel_name(launch.kernel),
      launch.location ? printable(fmt::format("{}:{}", launch.location->file, launch.location->line)) : "",
      format_shape(launch.grid),
      format_shape(launch.block),
      format_timing(*launch.measured_ns, launch.spread_ns),
      repeated ? std::to_string(launch.count) : "",
      repeated && launch.total_ns ? format_duration(*launch.total_ns) : ""};
  if (!launch.tuning || launch.tuning->shapes.empty()) {
    row.resize(row.size() + 2);
    return row;
  }
  const TriedShape& best = launch.tuning->advised();
  row.push_back(format_timing(best.timing.median_ns, best.timing.spread_ns));
  row.push_back(launch.tuning->best == 0 ? "none" : launch_syntax(best.shape));
  return row;
}

std::string remark_on(const Variant& variant) {
  if (!variant.problem.empty()) return printable(variant.problem);
  return variant.same_output ? "" : "prints something else";
}

std::vector<Statement> statements_on_sweep(const std::vector<Variant>& variants) {
  const auto chosen = std::ranges::find_if(variants, &Variant::chosen);
  if (chosen == variants.end()) return {};
  const auto first = std::ranges::find(variants, "", &Variant::problem);
  std::vector<Statement> statements;
  if (chosen != first) {
    statements.push_back({Label::kAdvice, fmt::format("{} is {:.2f} times as fast as {}, and prints the same",
                                                      chosen->label, first->best_ns / chosen->best_ns, first->label)});
  } else if (std::ranges::count(variants, "", remark_on) > 1) {
    statements.push_back({Label::kNote, "no variant that prints the same is clearly faster than " + first->label});
  }
  if (!std::ranges::all_of(variants, &Variant::same_output)) {
    statements.push_back({Label::kNote, "a variant that prints something else is never advised: check it yourself"});
  }
  return statements;
}

}  // namespace

std::string summarize_timings(const Report& report) {
  uint64_t count = 0;
  double total_ns = 0;
  for (const LaunchRecord& launch : report.distinct_launches) {
    count += launch.count;
    total_ns += *launch.total_ns;
  }
  std::string text =
      count == 0 ? "no launch was timed" : counted(count, "launch") + " took " + format_duration(total_ns);
  text += " on " + report.device;
  if (const auto slower = std::ranges::count(report.changes, Trend::kSlower, &Change::trend); slower > 0) {
    text += fmt::format("; {} became slower", counted(slower, "kernel"));
  }
  if (report.timed_out) return text + "; the program was stopped at the timeout";
  return report.program_status == 0 ? text
                                    : fmt::format("{}; the program's exit status was {}", text, report.program_status);
}

std::vector<Statement> statements_on_runs(const Report& report) {
  std::vector<Statement> statements = statements_on_sweep(report.variants);
  if (report.lost_launches > 0) {
    statements.push_back({Label::kWarning, counted(report.lost_launches, "launch") + " failed or did not finish"});
    statements.push_back({Label::kHelp, "`warpwise run` finds out why"});
  }
  if (report.dropped_launches > 0) {
    statements.push_back({Label::kWarning, "the times leave out " + counted(report.dropped_launches, "launch") +
                                               " that CUPTI had no room to record"});
  }
  return statements;
}

std::string print(const Statement& statement, const TerminalPrinter& printer) {
  constexpr std::array kColours = {kGreen, kYellow, kBold, kGreen};
  return printer.labelled(name(statement.label), kColours[static_cast<size_t>(statement.label)], statement.text);
}

std::string_view name(Label label) {
  constexpr std::array<std::string_view, 4> kNames = {"advice", "warning", "note", "help"};
  return kNames[static_cast<size_t>(label)];
}

std::string format_timing(double median_ns, std::optional<double> spread_ns) {
  const std::string median = format_duration(median_ns);
  return spread_ns && median_ns > 0 ? fmt::format("{} ±{:.1f}%", median, 50 * *spread_ns / median_ns) : median;
}

std::string short_kernel_name(const std::string& kernel) {
  return printable(kernel.size() > kMostKernelBytes ? kernel.substr(0, kMostKernelBytes - 3) + "..." : kernel);
}

std::vector<const LaunchRecord*> launches_to_show(const Report& report) {
  std::vector<const LaunchRecord*> shown;
  for (const LaunchRecord& launch : listed_launches(report)) shown.push_back(&launch);
  std::ranges::stable_sort(shown, std::greater(), &LaunchRecord::total_ns);
  shown.resize(std::min(shown.size(), kMostRows));
  std::ranges::sort(shown);
  return shown;
}

Table launch_times_table(const Report& report) {
  Table table = {{"variant", "kernel", "launched at", "grid", "block", "time", "launches", "total", "best", "change"}};
  for (const LaunchRecord* launch : launches_to_show(report)) table.push_back(timed_row(*launch));
  return table;
}

Table variants_table(const Report& report) {
  const bool tuned = std::ranges::any_of(report.variants, [](const Variant& v) { return v.best_ns != v.total_ns; });
  Table table = {{"variant", "all launches", "with the best shapes", ""}};
  for (const Variant& variant : report.variants) {
    const bool timed = variant.problem.empty();
    table.push_back({printable(variant.label), timed ? format_duration(variant.total_ns) : "",
                     timed && tuned ? format_duration(variant.best_ns) : "", remark_on(variant)});
  }
  return table;
}

Table changes_table(const Report& report) {
  const auto duration = [](std::optional<double> ns) { return ns ? format_duration(*ns) : ""; };
  Table table = {{"variant", "kernel", "before", "now", "change", ""}};
  for (const auto& [variant, kernel, before_ns, now_ns, trend] : report.changes) {
    const std::string percent =
        before_ns > 0 && now_ns ? fmt::format("{:+.1f}%", 100 * (*now_ns / *before_ns - 1)) : "";
    table.push_back({printable(variant), short_kernel_name(kernel), duration(before_ns), duration(now_ns), percent,
                     std::string(name(trend))});
  }
  return table;
}

std::string print_timings(const Report& report, TerminalPrinter& printer) {
  std::string text = print_tunings(report, printer);
  if (!report.launches.empty()) text += "\n" + format_table(launch_times_table(report));
  if (const size_t listed = listed_launches(report).size(); listed > kMostRows) {
    text += fmt::format("  and {} more, which --json and --csv list\n", listed - kMostRows);
  }
  if (!report.variants.empty()) text += "\n" + format_table(variants_table(report));
  if (!report.changes.empty()) text += "\n" + format_table(changes_table(report));

  const bool ran = report.failures.empty() || !text.empty();
  if (!text.empty()) text += "\n";
  for (const Statement& statement : statements_on_runs(report)) text += print(statement, printer);
  for (const Failure& failure : report.failures) text += printer.print(failure);
  for (const std::string& remark : report.remarks) text += printer.labelled("warpwise", kBold, remark);
  return ran ? text + printer.labelled("warpwise", kBold, summarize_timings(report)) : text;
}

}  // namespace warpwise::report
