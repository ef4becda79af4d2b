#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/printers/terminal.hpp"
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

std::string short_name(const std::string& kernel) { return printable(shortened(kernel, kMaxKernelBytes)); }

// A library call has none.
std::string shape(device::Dim3 size) { return size.volume() > 0 ? format_shape(size) : ""; }

std::vector<std::string> headings(const Report& report) {
  std::vector<std::string> row = {
      "kernel",     "called at", "grid",    "block",  "occupancy", "predicted on " + report.device,
      "limited by", "FLOP/s",    "bytes/s", "of peak"};
  for (const Prediction& other : report.launches.front().other_devices) row.push_back("on " + other.device);
  row.emplace_back("launches");
  return row;
}

std::vector<std::string> row_of(const LaunchRecord& launch) {
  const Throughput throughput = launch.throughput.value_or(Throughput{});
  const auto rate = [](double value) { return value > 0 ? format_quantity(value, "") : ""; };
  std::vector<std::string> row = {
      short_name(launch.kernel),
      launch.location ? printable(fmt::format("{}:{}", launch.location->file, launch.location->line)) : "",
      shape(launch.grid),
      shape(launch.block),
      launch.occupancy ? fmt::format("{:.0f}%", *launch.occupancy * 100) : "",
      (launch.lower_bound.empty() ? "" : "≥ ") + duration(launch.predicted_ns),
      launch.limited_by,
      rate(throughput.flops),
      rate(throughput.bytes_per_second),
      throughput.peak_share() > 0 ? fmt::format("{:.0f}%", 100 * throughput.peak_share()) : ""};
  for (const Prediction& other : launch.other_devices) {
    row.push_back(other.predicted_ns ? duration(other.predicted_ns) : "cannot launch");
  }
  return row;
}

// One for each limit that occurs, from the first launch that has it.
std::string format_reasons(const LaunchTable& table) {
  std::string text;
  std::set<std::string> explained;
  for (const LaunchRecord* launch : table.launches) {
    if (launch->reason.empty() || !explained.insert(launch->limited_by).second) continue;
    const std::string blocks = launch->block.volume() > 0 ? ", blocks of " + format_shape(launch->block) : "";
    text += fmt::format("  {} ({}{}): {}\n", launch->limited_by, short_name(launch->kernel), blocks, launch->reason);
  }
  for (const std::string& caveat : caveats_of(table)) text += "  " + caveat + "\n";
  return text.empty() ? text : "\n" + text;
}

}  // namespace

std::string format_quantity(double value, std::string_view unit) {
  constexpr std::string_view kPrefixes[] = {"", "k", "M", "G", "T", "P"};
  size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < std::size(kPrefixes); ++prefix) value /= 1000;
  return std::string(trimmed(fmt::format("{:.3g} {}{}", value, kPrefixes[prefix], unit)));
}

std::vector<std::string> caveats_of(const LaunchTable& table) {
  std::vector<std::string> caveats;
  std::set<std::string> explained{""};
  for (const LaunchRecord* launch : table.launches) {
    if (!explained.insert(launch->lower_bound).second) continue;
    caveats.push_back(fmt::format("≥ ({}): the time is a lower bound, because it leaves out {}",
                                  short_name(launch->kernel), launch->lower_bound));
  }
  return caveats;
}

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

LaunchTable tabulate_launches(const Report& report) {
  if (report.launches.empty()) return {};
  LaunchTable table{{headings(report)}};
  std::map<std::vector<std::string>, uint64_t> counts;
  for (const LaunchRecord& launch : report.launches) {
    auto row = row_of(launch);
    if (!counts.contains(row)) {
      if (table.rows.size() > kMaxRows) {
        table.left_out += launch.count;
        continue;
      }
      table.rows.push_back(row);
      table.launches.push_back(&launch);
    }
    counts[row] += launch.count;
  }
  for (size_t i = 1; i < table.rows.size(); ++i) table.rows[i].push_back(std::to_string(counts[table.rows[i]]));
  return table;
}

std::string format_launches(const Report& report) {
  const LaunchTable table = tabulate_launches(report);
  std::string text = format_table(table.rows);
  if (table.left_out > 0) text += fmt::format("  and {}, which --json lists\n", counted(table.left_out, "more launch"));
  return text + format_reasons(table);
}

}  // namespace warpwise::report
