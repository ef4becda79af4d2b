#include "cli/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "cli/error.hpp"
#include "report/text.hpp"

namespace warpwise::cli {
namespace {

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

device::Dim3 parse_position(std::string_view text) {
  const auto parts = split(text, ',');
  std::array<uint32_t, 3> position{};
  if (parts.size() > position.size()) throw Error(fmt::format("`{}` has more than three coordinates", text));
  for (size_t i = 0; i < parts.size(); ++i)
    position[i] = parse_count(parts[i], 0, std::numeric_limits<uint32_t>::max());
  return {position[0], position[1], position[2]};
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

uint64_t parse_count(std::string_view text, uint64_t least, uint64_t most) {
  const auto count = parse_number<uint64_t>(text);
  if (!count || *count < least || *count > most) {
    throw Error(fmt::format("`{}` is not a whole number from {} to {}", text, least, most));
  }
  return *count;
}

double parse_positive(std::string_view text) {
  const auto number = parse_number<double>(text);
  if (!number || !std::isfinite(*number) || *number <= 0)
    throw Error(fmt::format("`{}` is not a positive number", text));
  return *number;
}

std::array<uint64_t, 3> parse_extents(std::string_view text, uint64_t least, uint64_t most) {
  const auto parts = split(text, 'x');
  std::array<uint64_t, 3> extents{1, 1, 1};
  const auto is_number = [](const std::string& part) { return parse_number<uint64_t>(part).has_value(); };
  if (parts.size() > extents.size() || !std::ranges::all_of(parts, is_number)) {
    throw Error(fmt::format("`{}` is not a shape", text), "write N, WxH or WxHxD in whole numbers, such as 1920x1080");
  }
  for (size_t i = 0; i < parts.size(); ++i) extents[i] = parse_count(parts[i], least, most);
  return extents;
}

report::Kind parse_kind(std::string_view text) {
  if (const auto kind = report::find_kind(text)) return *kind;
  throw Error(fmt::format("`{}` is not a kind of finding", text), "`warpwise explain` lists the kinds");
}

report::KindSet parse_checks(std::string_view text) {
  report::KindSet checks = text.starts_with('-') ? report::KindSet::all() : report::KindSet();
  for (const std::string& part : split(text, ',')) {
    const std::string_view word = report::trimmed(part);
    if (word == "all") {
      checks = report::KindSet::all();
    } else if (word.starts_with('-')) {
      checks.remove(parse_kind(word.substr(1)));
    } else if (word != "none") {
      checks.add(parse_kind(word));
    }
  }
  return checks;
}

report::TracedThread parse_traced_thread(std::string_view text) {
  const size_t at = text.rfind('@');
  const auto positions = split(text.substr(at + 1), '/');
  if (positions.size() != 2) {
    throw Error(fmt::format("`{}` does not name a thread", text), "write BLOCK/THREAD, such as 3/17 or blur@1,2/0,15");
  }
  return {parse_position(positions[0]), parse_position(positions[1]),
          std::string(text.substr(0, at == std::string_view::npos ? 0 : at))};
}

}  // namespace warpwise::cli
