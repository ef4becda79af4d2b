#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace warpwise::report {

std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

std::string printable(std::string_view text) {
  std::string result = valid_utf8(text);
  std::ranges::replace_if(
      result, [](unsigned char c) { return c != '\n' && (c < ' ' || c == 0x7f); }, ' ');
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

std::string format_shape(device::Dim3 shape) {
  if (shape.z != 1) return fmt::format("{}x{}x{}", shape.x, shape.y, shape.z);
  if (shape.y != 1) return fmt::format("{}x{}", shape.x, shape.y);
  return std::to_string(shape.x);
}

std::string format_duration(double nanoseconds) {
  double value = nanoseconds;
  for (const char* unit : {"ns", "µs", "ms"}) {
    if (value < 999.5) return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
    value /= 1000;
  }
  return fmt::format("{:.2f} s", value);
}

}  // namespace warpwise::report
