#include "report/printers/timing_csv.hpp"

#include <fmt/core.h>

#include "report/text.hpp"

namespace warpwise::report {
namespace {

constexpr std::string_view kHeader =
    "variant,kernel,file,line,count,grid_x,grid_y,grid_z,block_x,block_y,block_z,measured_ns,spread_ns,result,"
    "original,best\n";

std::string cell(std::string_view text) {
  std::string quoted = "\"";
  if (text.find_first_of("=+-@\t\r") == 0) quoted += '\'';  // A spreadsheet would run it as a formula.
  for (const char letter : valid_utf8(text)) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string cell(std::optional<double> nanoseconds) { return nanoseconds ? fmt::format("{:.0f}", *nanoseconds) : ""; }

std::string cells(device::Dim3 grid, device::Dim3 block) {
  return fmt::format("{},{},{},{},{},{}", grid.x, grid.y, grid.z, block.x, block.y, block.z);
}

std::string rows(const LaunchRecord& launch) {
  const std::string place =
      launch.location ? fmt::format("{},{}", cell(launch.location->file), launch.location->line) : ",";
  const std::string start = fmt::format("{},{},{},{}", cell(launch.variant), cell(launch.kernel), place, launch.count);
  if (!launch.tuning || launch.tuning->shapes.empty()) {
    return fmt::format("{},{},{},{},,1,\n", start, cells(launch.grid, launch.block), cell(launch.measured_ns),
                       cell(launch.spread_ns));
  }
  std::string text;
  for (const TriedShape& tried : launch.tuning->shapes) {
    const std::string times =
        tried.verdict == Verdict::kSame ? cell(tried.timing.median_ns) + "," + cell(tried.timing.spread_ns) : ",";
    text += fmt::format("{},{},{},{},{:d},{:d}\n", start, cells(tried.shape.grid, tried.shape.block), times,
                        name(tried.verdict), &tried == &launch.tuning->original(), &tried == &launch.tuning->advised());
  }
  return text;
}

}  // namespace

std::string to_csv(const Report& report) {
  std::string text(kHeader);
  for (const LaunchRecord& launch : report.launches) text += rows(launch);
  return text;
}

}  // namespace warpwise::report
