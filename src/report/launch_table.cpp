#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/terminal.hpp"
#include "report/text.hpp"

namespace warpwise::report {
namespace {

constexpr size_t kMaxRows = 30;
constexpr size_t kMaxKernelBytes = 48;

size_t width(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

std::string duration(const std::optional<double>& nanoseconds) {
  return nanoseconds ? format_duration(*nanoseconds) : "";
}

std::vector<std::string> row_of(const LaunchRecord& launch) {
  const std::string& kernel = launch.kernel;
  return {printable(kernel.size() > kMaxKernelBytes ? kernel.substr(0, kMaxKernelBytes - 3) + "..." : kernel),
          format_shape(launch.grid),
          format_shape(launch.block),
          launch.occupancy ? fmt::format("{:.0f}%", *launch.occupancy * 100) : "",
          duration(launch.predicted_ns),
          launch.limited_by};
}

}  // namespace

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (size_t row = 1; row < rows.size(); ++row) {
    widths.resize(std::max(widths.size(), rows[row].size()));
    for (size_t i = 0; i < rows[row].size(); ++i) widths[i] = std::max(widths[i], width(rows[row][i]));
  }
  for (size_t i = 0; i < widths.size() && i < rows.front().size(); ++i) {
    if (widths[i] > 0) widths[i] = std::max(widths[i], width(rows.front()[i]));
  }

  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < std::min(row.size(), widths.size()); ++i) {
      if (widths[i] > 0) text += "  " + row[i] + std::string(widths[i] - width(row[i]), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_launches(const Report& report) {
  // Launches that would print the same share a row.
  std::vector<std::vector<std::string>> rows = {
      {"kernel", "grid", "block", "occupancy", "predicted on " + report.device, "limited by", "launches"}};
  std::map<std::vector<std::string>, uint64_t> counts;
  uint64_t left_out = 0;
  for (const LaunchRecord& launch : report.launches) {
    auto row = row_of(launch);
    if (!counts.contains(row)) {
      if (rows.size() > kMaxRows) {
        left_out += launch.count;
        continue;
      }
      rows.push_back(row);
    }
    counts[row] += launch.count;
  }
  for (size_t i = 1; i < rows.size(); ++i) rows[i].push_back(std::to_string(counts[rows[i]]));

  std::string text = format_table(rows);
  if (left_out > 0) text += fmt::format("  and {}, which --json lists\n", counted(left_out, "more launch"));
  return text;
}

}  // namespace warpwise::report
