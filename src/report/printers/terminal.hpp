// The report as text for a person to read.
#pragma once

#include <string>
#include <vector>

#include "report/messages.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"

namespace warpwise::report {

inline constexpr std::string_view kBold = "1", kRed = "1;31", kGreen = "1;32", kYellow = "1;33", kCyan = "1;36";

struct TerminalStyle {
  bool colour = false;
  bool brief = false;           // One `file:line: severity: message` line for each location, as compilers print.
  bool names_commands = false;  // End with the commands that say more about the findings.
};

class TerminalPrinter {
 public:
  explicit TerminalPrinter(TerminalStyle style = {}) : style_(style) {}

  // Each returns whole lines.
  std::string print(const Report& report);
  std::string print(const Finding& finding);
  std::string print(const Failure& failure);
  std::string print(const TraceStep& step);  // Names the kernel and the line only where they change.
  std::string source_line(const Location& location);
  std::string labelled(std::string_view label, std::string_view colour, std::string_view text) const;

 private:
  std::string print_briefly(const Finding& finding);
  std::string painted(std::string_view text, std::string_view colour) const;

  TerminalStyle style_;
  Sources sources_;
  std::string traced_kernel_, traced_line_;
};

// Rows of cells in aligned columns, indented. A column that no row after the first fills is left out.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

std::string format_quantity(double value, std::string_view unit);  // "2.98 TB/s"

// Launches that would print the same share a row.
struct LaunchTable {
  std::vector<std::vector<std::string>> rows;  // The headings first.
  std::vector<const LaunchRecord*> launches;   // The first of each later row.
  uint64_t left_out = 0;
};
LaunchTable tabulate_launches(const Report& report);

// For each thing that some row's time leaves out, a sentence in lower case and without a full stop.
std::vector<std::string> caveats_of(const LaunchTable& table);

// The launches as a table, one row for each kernel and shape.
std::string format_launches(const Report& report);

}  // namespace warpwise::report
