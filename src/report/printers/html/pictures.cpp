#include "report/printers/html/pictures.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "report/text.hpp"

namespace warpwise::report::html {
namespace {

constexpr unsigned kLanes = 32;
constexpr double kLeft = 64, kPlotWidth = 640, kWidth = kLeft + kPlotWidth + 16, kCell = kPlotWidth / kLanes;

bool has_lane(uint32_t lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

Markup draw(const LaneTimeline& timeline) {
  constexpr double kRow = 5, kHeight = kLanes * kRow;
  uint64_t instructions = 0;
  for (const auto& run : timeline.runs) instructions += run.instructions;
  if (instructions == 0) return {};

  Markup drawing = box("idle", kLeft, 4, kPlotWidth, kHeight);
  double x = kLeft;
  for (const auto& run : timeline.runs) {
    const double width = kPlotWidth * run.instructions / instructions;
    for (unsigned lane = 0; lane < kLanes;) {
      const unsigned busy = std::countr_one(run.lanes >> lane);
      if (busy > 0) drawing += box("busy", x, 4 + lane * kRow, std::max(width, 1.0), busy * kRow);
      lane += std::max(busy, 1U);
    }
    x += width;
  }
  drawing += label(kLeft - 6, 12, "lane 0", "end");
  drawing += label(kLeft - 6, kHeight + 4, "lane 31", "end");
  drawing += label(kLeft, kHeight + 20, "start", "start");
  drawing += label(kLeft + kPlotWidth, kHeight + 20, counted(instructions, "instruction"), "end");
  return figure(
      "lanes over time", kWidth, kHeight + 26, drawing,
      fmt::format("Warp {} of block {}, from left to right. Coloured lanes work; grey ones wait, and cost the same.",
                  timeline.warp, timeline.block));
}

Markup draw_lanes(uint32_t lanes) {
  Markup drawing = label(kLeft - 6, 18, "lanes", "end");
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    drawing += box(has_lane(lanes, lane) ? "lane" : "idle", kLeft + lane * kCell + 1, 4, kCell - 2, 20);
    drawing += label(kLeft + (lane + 0.5) * kCell, 18, std::to_string(lane));
  }
  return drawing;
}

constexpr double kTargetsTop = 84;

Markup link(unsigned lane, double x) {
  return markup(R"(<path class="link" d="M{:.1f} 24L{:.1f} {}"/>)", kLeft + (lane + 0.5) * kCell, x, kTargetsTop);
}

// The sectors or the addresses that a request touches, side by side, with the bytes that it uses filled in.
Markup draw_units(const AccessMap& map) {
  const bool sectors = map.unit == AccessMap::Unit::kSector;
  const uint64_t unit_bytes = sectors ? 32 : std::max(map.width, 1U);
  std::map<uint64_t, double> left_of;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (has_lane(map.lanes, lane)) left_of[map.offsets[lane] / unit_bytes];
  }
  const double pitch = std::min(8 * kCell, kPlotWidth / left_of.size()), width = pitch - 3;
  Markup drawing = draw_lanes(map.lanes);
  drawing += label(kLeft - 6, kTargetsTop + 16, sectors ? "sectors" : "addresses", "end");
  double x = kLeft;
  for (auto& [unit, left] : left_of) {
    left = std::exchange(x, x + pitch);
    drawing += box("wasted", left, kTargetsTop, width, 24, fmt::format("from byte {}", unit * unit_bytes));
  }
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (!has_lane(map.lanes, lane)) continue;
    const double left = left_of[map.offsets[lane] / unit_bytes] + width * (map.offsets[lane] % unit_bytes) / unit_bytes;
    const double used = width * map.width / unit_bytes;
    drawing += box("busy", left, kTargetsTop, used, 24);
    drawing += link(lane, left + used / 2);
  }
  const std::string caption =
      sectors ? fmt::format("One request touches {} of 32 bytes. Only the blue bytes are used.",
                            counted(left_of.size(), "sector"))
              : fmt::format("One request reads {} different addresses, one after another.", left_of.size());
  return figure(sectors ? "lanes to sectors" : "lanes to addresses", kWidth, kTargetsTop + 30, drawing, caption);
}

Markup draw_banks(const AccessMap& map) {
  std::vector<std::set<uint64_t>> words_of(map.banks);
  const double pitch = kPlotWidth / map.banks;
  Markup drawing = draw_lanes(map.lanes);
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (!has_lane(map.lanes, lane)) continue;
    const uint64_t first = map.offsets[lane] / 4;
    for (uint64_t word = first; word < first + (map.width + 3) / 4; ++word) words_of[word % map.banks].insert(word);
    drawing += link(lane, kLeft + (first % map.banks + 0.5) * pitch);
  }
  const size_t deepest = std::ranges::max_element(words_of, {}, &std::set<uint64_t>::size)->size();
  const double row = std::min(12.0, 128.0 / std::max<size_t>(deepest, 1));
  drawing += label(kLeft - 6, kTargetsTop + 14, "banks", "end");
  for (unsigned bank = 0; bank < map.banks; ++bank) {
    const double left = kLeft + bank * pitch + 1;
    drawing += box(words_of[bank].empty() ? "idle" : "lane", left, kTargetsTop, pitch - 2, 20);
    drawing += label(left + pitch / 2 - 1, kTargetsTop + 14, std::to_string(bank));
    for (size_t depth = 0; depth < words_of[bank].size(); ++depth) {
      drawing += box(depth == 0 ? "busy" : "bad", left, kTargetsTop + 22 + depth * row, pitch - 2, row - 1);
    }
  }
  return figure(
      "lanes to banks", kWidth, kTargetsTop + 26 + deepest * row, drawing,
      fmt::format("One request. A bank delivers one word at a time, and the fullest is asked for {}.", deepest));
}

// However small, a written or an unwritten stretch stays visible.
Markup draw(const BufferMap& map) {
  if (map.bytes == 0) return {};
  const auto stretch = [&](std::string_view style, uint64_t begin, uint64_t end) {
    if (begin >= end) return Markup{};
    const double width = std::max(1.5, kPlotWidth * (end - begin) / map.bytes);
    return box(style, kLeft + std::min(kPlotWidth * begin / map.bytes, kPlotWidth - width), 4, width, 28,
               fmt::format("bytes {} to {}", begin, end - 1));
  };
  std::multimap<uint64_t, Markup, std::greater<>> by_size;  // Small ones are drawn last, on top.
  uint64_t written_from = 0;
  for (const auto& [begin, end] : map.unwritten) {
    by_size.emplace(begin - written_from, stretch("busy", written_from, begin));
    by_size.emplace(end - begin, stretch("bad", begin, end));
    written_from = end;
  }
  by_size.emplace(map.known_bytes - written_from, stretch("busy", written_from, map.known_bytes));
  Markup drawing = stretch("idle", map.known_bytes, map.bytes);
  for (const auto& [size, shape] : by_size) drawing += shape;
  drawing += label(kLeft, 48, "0", "start");
  drawing += label(kLeft + kPlotWidth, 48, counted(map.bytes, "byte"), "end");
  return figure("written and unwritten ranges", kWidth, 54, drawing,
                fmt::format("Blue bytes were written, and red ones never were.{}",
                            map.known_bytes < map.bytes ? " The grey part has too many ranges to draw." : ""));
}

class Axis {
 public:
  Axis(double least, double most, bool logarithmic, double from, double to)
      : logarithmic_(logarithmic), least_(warp(least)), most_(warp(most)), from_(from), to_(to) {}

  double place(double value) const {
    return from_ + (to_ - from_) * (most_ > least_ ? (warp(value) - least_) / (most_ - least_) : 0.5);
  }
  double value_at(double share) const {
    const double warped = least_ + share * (most_ - least_);
    return logarithmic_ ? std::exp2(warped) : warped;
  }

 private:
  double warp(double value) const { return logarithmic_ ? std::log2(value) : value; }

  bool logarithmic_;
  double least_, most_, from_, to_;
};

}  // namespace

Markup box(std::string_view style, double x, double y, double width, double height, std::string_view hint) {
  return markup(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">{}</rect>)", style, x, y,
                width, height, hint.empty() ? Markup{} : markup("<title>{}</title>", hint));
}

Markup label(double x, double y, std::string_view text, std::string_view anchor) {
  return markup(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

Markup figure(std::string_view name, double width, double height, const Markup& drawing, std::string_view caption) {
  return markup(
      R"(<figure><svg role="img" aria-label="{}" viewBox="0 0 {:.0f} {:.0f}">{}</svg><figcaption>{}</figcaption></figure>)",
      name, width, height, drawing, caption);
}

Markup draw(const Picture& picture) {
  Markup figures;
  if (picture.timeline) figures += draw(*picture.timeline);
  if (picture.access)
    figures +=
        picture.access->unit == AccessMap::Unit::kBank ? draw_banks(*picture.access) : draw_units(*picture.access);
  if (picture.buffer) figures += draw(*picture.buffer);
  return figures;
}

Markup draw(const Chart& chart) {
  if (chart.points.empty()) return {};
  constexpr double kTop = 22, kBottom = 150;
  std::vector<Chart::Point> all = chart.points;
  all.insert(all.end(), chart.marks.begin(), chart.marks.end());
  const auto [least, most] = std::ranges::minmax(all, {}, &Chart::Point::value);
  const uint64_t widest = chart.points.back().threads;
  const Axis across(chart.logarithmic ? chart.points.front().threads : 0, widest, chart.logarithmic, kLeft,
                    kLeft + kPlotWidth);
  const Axis up(chart.logarithmic ? 0.9 * least.value : 0,
                chart.logarithmic ? 1.1 * most.value : std::max(1.0, most.value), chart.logarithmic, kBottom, kTop);

  Markup drawing, line;
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const double y = up.place(up.value_at(share));
    drawing += markup(R"(<path class="grid" d="M{} {:.1f}h{}"/>)", kLeft, y, kPlotWidth);
    drawing += label(kLeft - 6, y + 4, chart.format_value(up.value_at(share)), "end");
  }
  for (uint64_t threads = chart.logarithmic ? std::bit_ceil(chart.points.front().threads) : 128; threads <= widest;
       threads += chart.logarithmic ? threads : 128) {
    drawing += label(across.place(threads), kBottom + 16, std::to_string(threads));
  }
  drawing += label(kLeft + kPlotWidth / 2, kBottom + 32, "threads per block");
  const auto dot = [&](const Chart::Point& point, std::string_view style, double radius) {
    return markup(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)", style,
                  across.place(point.threads), up.place(point.value), radius, point.label);
  };
  for (const Chart::Point& point : chart.points)
    line += markup("{:.1f},{:.1f} ", across.place(point.threads), up.place(point.value));
  drawing += markup(R"(<polyline class="curve" points="{}"/>)", line);
  for (const Chart::Point& point : chart.points) drawing += dot(point, "busy", 2.5);
  for (const Chart::Point& mark : chart.marks) {
    drawing += dot(mark, "bad", 5);
    drawing +=
        label(std::clamp(across.place(mark.threads), kLeft + 30, kWidth - 40), up.place(mark.value) - 10, mark.label);
  }
  return figure(chart.name, kWidth, kBottom + 38, drawing, chart.caption);
}

Markup draw(const std::vector<Bar>& bars, std::string_view caption) {
  if (bars.size() < 2) return {};
  constexpr double kRow = 20, kLetter = 6.5, kRoomForTime = 70;
  const double longest_ns = std::max(1.0, std::ranges::max(bars, {}, &Bar::ns).ns);
  double left = kLeft;
  for (const Bar& bar : bars) left = std::clamp(kLetter * bar.label.size(), left, kWidth / 2);
  Markup drawing;
  double top = 4;
  for (const Bar& bar : bars) {
    const double width = (kWidth - left - kRoomForTime) * bar.ns / longest_ns;
    drawing += label(left - 6, top + 11, bar.label, "end");
    drawing += box("busy", left, top, std::max(width, 1.0), kRow - 6);
    drawing += label(left + width + 6, top + 11, format_duration(bar.ns), "start");
    top += kRow;
  }
  return figure("times", kWidth, top, drawing, caption);
}

}  // namespace warpwise::report::html
