#include "report/printers/html/launches.hpp"

#include <algorithm>

#include "device/occupancy.hpp"
#include "report/printers/html/blocks.hpp"
#include "report/printers/html/pictures.hpp"
#include "report/printers/html/speed_charts.hpp"
#include "report/printers/terminal.hpp"
#include "report/text.hpp"

namespace warpwise::report::html {
namespace {

constexpr size_t kOpenSections = 4;
constexpr uint32_t kLongestGap = 4;  // Lines without code between two with some are shown, up to this many.

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string sectors_per_request(const Counters& counters) {
  const double requests = counters.global_load_requests + counters.global_store_requests;
  return requests > 0 ? fmt::format("{:.1f}", (counters.global_load_sectors + counters.global_store_sectors) / requests)
                      : "";
}

std::string wavefronts(const Counters& counters) {
  if (counters.shared_wavefronts_ideal == 0) return "";
  return fmt::format("{:.1f}×", static_cast<double>(counters.shared_wavefronts) / counters.shared_wavefronts_ideal);
}

Markup show_line(const std::string& file, uint32_t number, const LineCost* cost, Sources& sources) {
  const auto& lines = sources.lines(file);
  Markup figures = markup(R"(<td colspan="5"></td>)");
  if (cost != nullptr) {
    const Counters& counters = cost->counters;
    figures =
        markup(R"(<td class="share" style="--share:{0}">{0}</td><td>{1}</td><td>{2:.1f}</td><td>{3}</td><td>{4}</td>)",
               percent(cost->time_share), counters.warp_instructions, counters.active_lanes,
               sectors_per_request(counters), wavefronts(counters));
  }
  return markup("<tr>{}<td class=\"number\">{}</td><td class=\"code\">{}</td></tr>\n", figures, number,
                number <= lines.size() ? lines[number - 1] : "");
}

Markup show_costs(const LaunchRecord& launch, Sources& sources) {
  if (launch.lines.empty()) return {};
  Markup rows = markup(
      "<tr><th>time</th><th>warp instructions</th><th>active lanes</th><th>sectors per request</th>"
      "<th>wavefronts over ideal</th><th></th><th></th></tr>\n");
  const Location* previous = nullptr;
  for (const LineCost& line : launch.lines) {
    const Location& at = line.location;
    if (previous == nullptr || previous->file != at.file || at.line - previous->line > kLongestGap + 1) {
      rows += markup(R"(<tr><td colspan="6"></td><td class="file">{}</td></tr>)", at.file);
    } else {
      for (uint32_t number = previous->line + 1; number < at.line; ++number)
        rows += show_line(at.file, number, nullptr, sources);
    }
    rows += show_line(at.file, at.line, &line, sources);
    previous = &at;
  }
  return markup(R"(<div class="wide"><table class="source">{}</table></div>)", rows);
}

Markup show_occupancy(const Report& report, const LaunchRecord& launch) {
  const device::Profile* profile = device::find_profile(report.device);
  if (profile == nullptr || !launch.occupancy) return {};
  Chart chart{
      .name = "occupancy against block size",
      .caption = fmt::format("Occupancy on {} with {} registers a thread and {} bytes of shared memory a block.",
                             report.device, launch.registers, launch.shared_bytes),
      .marks = {{launch.block.volume(), *launch.occupancy, "this launch"}},
      .format_value = percent};
  for (uint32_t threads = device::kWarpSize; threads <= profile->architecture.max_threads_per_block;
       threads += device::kWarpSize) {
    const auto held = device::occupancy(profile->architecture, {threads, launch.registers, launch.shared_bytes});
    chart.points.push_back(
        {threads, held.fraction,
         fmt::format("{} threads: {}, limited by {}", threads, percent(held.fraction), name(held.limited_by))});
  }
  return draw(chart);
}

Markup show_launch(const Report& report, const LaunchRecord& launch, bool open, Sources& sources) {
  Markup body;
  if (!launch.reason.empty()) body += markup("<p>Limited by <b>{}</b>: {}.</p>", launch.limited_by, launch.reason);
  if (!launch.unit_loads.empty()) {
    body += markup(R"(<div class="charts"><div>{}{}</div><div>{}</div></div>)", draw_unit_loads(launch),
                   draw_cache_traffic(launch), draw_roofline(launch));
  }
  body += show_costs(launch, sources);
  body += show_occupancy(report, launch);
  if (body.html.empty()) return {};
  const auto time = launch.measured_ns ? launch.measured_ns : launch.predicted_ns;
  return markup("<details{}><summary><code>{}</code> with grid {} and block {}: {}</summary>{}</details>\n",
                open ? " open" : "", launch.kernel, format_shape(launch.grid), format_shape(launch.block),
                time ? format_duration(*time) : "", body);
}

}  // namespace

Markup show_launches(const Report& report) {
  if (report.launches.empty()) return {};
  const LaunchTable table = tabulate_launches(report);
  Markup section = markup("<h2>Launches</h2>{}", show_table(table.rows));
  if (table.left_out > 0)
    section += markup("<p>And {}, which --json lists.</p>", counted(table.left_out, "more launch"));
  for (const std::string& caveat : caveats_of(table)) section += markup(R"(<p class="faint">{}.</p>)", caveat);
  return section;
}

Markup show_kernels(const Report& report, Sources& sources) {
  const LaunchTable table = tabulate_launches(report);
  Markup section = table.launches.empty() ? Markup{} : markup("<h2>Kernels</h2>\n");
  for (size_t row = 0; row < table.launches.size(); ++row) {
    section += show_launch(report, *table.launches[row], row < kOpenSections, sources);
  }
  return section;
}

}  // namespace warpwise::report::html
