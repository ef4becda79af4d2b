#include "report/printers/html/speed_charts.hpp"

#include <algorithm>
#include <cmath>

#include "report/printers/html/pictures.hpp"
#include "report/printers/terminal.hpp"

namespace warpwise::report::html {
namespace {

constexpr double kChartWidth = 440;

struct Share {
  std::string label, value;
  double length = 0;  // From 0 to 1.
  bool stands_out = false;
};

Markup draw_shares(std::string_view name, const std::vector<Share>& shares, std::string_view caption) {
  constexpr double kRow = 20, kStart = 112, kLength = kChartWidth - kStart - 70;
  Markup drawing;
  double top = 4;
  for (const Share& share : shares) {
    drawing += label(kStart - 6, top + 11, share.label, "end");
    drawing += box("idle", kStart, top, kLength, kRow - 6);
    drawing += box(share.stands_out ? "bad" : "busy", kStart, top, kLength * std::min(share.length, 1.0), kRow - 6);
    drawing += label(kStart + kLength + 6, top + 11, share.value, "start");
    top += kRow;
  }
  return figure(name, kChartWidth, top, drawing, caption);
}

// A logarithmic axis of whole decades.
struct DecadeAxis {
  DecadeAxis(double least, double most, double from, double to)
      : first(static_cast<int>(std::floor(std::log10(least)))),
        last(static_cast<int>(std::ceil(std::log10(most)))),
        from(from),
        to(to) {}
  double at(double value) const { return from + (to - from) * (std::log10(value) - first) / (last - first); }
  int step() const { return (last - first) / 7 + 1; }

  int first, last;
  double from, to;
};

}  // namespace

Markup draw_unit_loads(const LaunchRecord& launch) {
  if (launch.unit_loads.empty() || !launch.predicted_ns) return {};
  std::vector<Share> shares;
  shares.reserve(launch.unit_loads.size());
  for (const auto& [name, ns] : launch.unit_loads) {
    shares.push_back({name, fmt::format("{:.0f}%", 100 * ns / *launch.predicted_ns), ns / *launch.predicted_ns,
                      name == launch.limited_by});
  }
  return draw_shares("load on each unit", shares,
                     "The part of the predicted time that each resource would need on its own.");
}

Markup draw_cache_traffic(const LaunchRecord& launch) {
  if (!launch.cache_traffic) return {};
  const auto& [shared, l1, l2, memory] = *launch.cache_traffic;
  const double most = std::max({shared, l1, l2, memory});
  if (most == 0) return {};
  std::vector<Share> shares;
  for (const auto& [level, bytes] :
       {std::pair("shared memory", shared), {"L1", l1}, {"L2", l2}, {"device memory", memory}}) {
    shares.push_back({level, format_quantity(bytes, "B"), bytes / most});
  }
  return draw_shares("traffic through the caches", shares,
                     "The bytes that each level serves, in whole wavefronts and sectors, when the launch is repeated.");
}

Markup draw_roofline(const LaunchRecord& launch) {
  if (!launch.throughput || launch.throughput->flops <= 0 || launch.throughput->bytes_per_second <= 0) return {};
  constexpr double kStart = 76, kEnd = kChartWidth - 16, kTop = 10, kBottom = 170;
  const auto& [flops, bytes, peak_flops, peak_bytes] = *launch.throughput;
  const double intensity = flops / bytes, ridge = peak_flops / peak_bytes;
  const DecadeAxis x(std::min(intensity, ridge) / 3, std::max(intensity, ridge) * 3, kStart, kEnd);
  const double least = std::pow(10, x.first);
  const DecadeAxis y(std::min(flops / 2, least * peak_bytes), std::max(flops, peak_flops) * 1.5, kBottom, kTop);

  Markup drawing;
  for (int decade = y.first; decade <= y.last; decade += y.step()) {
    const double value = std::pow(10, decade);
    drawing += markup(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kStart, y.at(value), kEnd);
    drawing += label(kStart - 6, y.at(value) + 4, format_quantity(value, "FLOP/s"), "end");
  }
  for (int decade = x.first; decade <= x.last; decade += x.step()) {
    drawing += label(x.at(std::pow(10, decade)), kBottom + 16, fmt::format("{:g}", std::pow(10, decade)));
  }
  drawing += label((kStart + kEnd) / 2, kBottom + 32, "operations for each byte");
  drawing += markup(R"(<path class="curve" d="M{} {:.1f}L{:.1f} {:.1f}H{}"/>)", kStart, y.at(least * peak_bytes),
                    x.at(ridge), y.at(peak_flops), kEnd);
  drawing += markup(R"(<circle class="bad" cx="{:.1f}" cy="{:.1f}" r="4"/>)", x.at(intensity), y.at(flops));
  drawing += label(x.at(intensity), y.at(flops) + 17, "this launch");
  return figure(
      "roofline", kChartWidth, kBottom + 38, drawing,
      fmt::format(
          "No kernel can be above the line: {} on the slope, and {} on the flat. This one reaches {:.0f}% of it.",
          format_quantity(peak_bytes, "B/s"), format_quantity(peak_flops, "FLOP/s"),
          100 * launch.throughput->peak_share()));
}

}  // namespace warpwise::report::html
