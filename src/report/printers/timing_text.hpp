// The report of `time` and `tune` for a person to read.
#pragma once

#include <string>
#include <vector>

#include "report/printers/terminal.hpp"

namespace warpwise::report {

using Table = std::vector<std::vector<std::string>>;  // The headings first.

struct Statement {
  enum class Label : uint8_t { kAdvice, kWarning, kNote, kHelp };

  Label label;
  std::string text;
};

std::string_view name(Statement::Label label);

std::string print(const Statement& statement, const TerminalPrinter& printer);
std::string print_timings(const Report& report, TerminalPrinter& printer);

std::string summarize_timings(const Report& report);  // "6 launches took 20.1 ms on NVIDIA H100"
std::vector<Statement> statements_on_runs(const Report& report);

// The launches to show: each one if they are few, else the distinct ones that take the most time. In launch order.
std::vector<const LaunchRecord*> launches_to_show(const Report& report);

Table launch_times_table(const Report& report);
Table variants_table(const Report& report);
Table changes_table(const Report& report);

std::string format_timing(double median_ns, std::optional<double> spread_ns);  // "352 µs ±0.2%"
std::string short_kernel_name(const std::string& kernel);

}  // namespace warpwise::report
