#include "report/suppressions.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "report/text.hpp"

namespace warpwise::report {
namespace {

uint32_t parse_line_number(const std::string& text, uint32_t at) {
  uint32_t number = 0;
  const char* last = text.data() + text.size();
  if (std::from_chars(text.data(), last, number).ptr != last || number == 0) {
    throw SuppressionError(at, fmt::format("`{}` is not a line number", text));
  }
  return number;
}

void parse_condition(std::istringstream& words, Suppression& rule, uint32_t at) {
  std::string key, value;
  std::getline(words, key, '=');
  if (words.eof()) throw SuppressionError(at, fmt::format("expected KEY=VALUE, not `{}`", key));
  if (std::isspace(words.peek()) || !(words >> std::quoted(value)) || value.empty()) {
    throw SuppressionError(at, fmt::format("`{}=` has no value, or its quote is not closed", key));
  }
  if (key == "file") {
    rule.file = value;
  } else if (key == "kernel") {
    rule.kernel = value;
  } else if (key == "source") {
    rule.source = value;
  } else if (key == "line") {
    rule.line = parse_line_number(value, at);
  } else {
    throw SuppressionError(at, fmt::format("`{}` is not one of file, line, kernel and source", key));
  }
}

bool at_end(std::istringstream& words) { return (words >> std::ws).eof() || words.peek() == '#'; }

std::string escape_glob(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) glob += '\\';
    glob += c == '\n' || c == '\r' ? '?' : c;
  }
  return glob;
}

bool matches_glob(const std::string& glob, const std::string& text) {
  return glob.empty() || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool matches_file(const std::string& glob, const std::string& file) {
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(file, error).lexically_normal();
  return matches_glob(glob, file) || matches_glob(glob, absolute) || matches_glob("*/" + glob, absolute);
}

bool matches(const Suppression& rule, const Finding& finding, Sources& sources) {
  if (rule.kind && *rule.kind != finding.kind) return false;
  if (!matches_glob(rule.kernel, finding.kernel.value_or(""))) return false;
  if (rule.file.empty() && rule.line == 0 && rule.source.empty()) return true;
  return std::ranges::any_of(finding.locations, [&](const Location& location) {
    return (rule.line == 0 || rule.line == location.line) &&
           (rule.source.empty() || rule.source == valid_utf8(sources.line(location))) &&
           matches_file(rule.file, location.file);
  });
}

// The list of kinds ends at the first word that is not one, so a reason may follow it.
bool comment_ignores(std::string_view line, Kind kind) {
  constexpr std::string_view kMarker = "warpwise:";
  const size_t marker = line.find(kMarker);
  if (marker == std::string_view::npos) return false;
  std::string rest(line.substr(marker + kMarker.size()));
  std::ranges::replace_if(
      rest, [](unsigned char c) { return !std::isalpha(c) && c != '-'; }, ' ');
  std::istringstream words(rest);
  std::string word;
  if (!(words >> word) || word != "ignore") return false;
  while (words >> word && find_kind(word)) {
    if (find_kind(word) == kind) return true;
  }
  return false;
}

bool is_ignored_at(const Location& location, Kind kind, Sources& sources) {
  const std::string_view above = sources.line({location.file, location.line - 1});
  return comment_ignores(sources.line(location), kind) ||
         ((above.starts_with("//") || above.starts_with("/*") || above.starts_with("# ")) &&
          comment_ignores(above, kind));
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text) {
  std::vector<Suppression> rules;
  uint32_t at = 0;
  for (const std::string& line : split_lines(text)) {
    ++at;
    std::istringstream words(line);
    if (at_end(words)) continue;
    std::string kind;
    words >> kind;
    Suppression& rule = rules.emplace_back(Suppression{.kind = find_kind(kind)});
    if (!rule.kind && kind != "*") throw SuppressionError(at, fmt::format("`{}` is not a kind of finding", kind));
    while (!at_end(words)) parse_condition(words, rule, at);
  }
  return rules;
}

std::string to_line(const Suppression& suppression) {
  std::ostringstream line;
  line << (suppression.kind ? name(*suppression.kind) : "*");
  if (!suppression.file.empty()) line << " file=" << std::quoted(suppression.file);
  if (suppression.line != 0) line << " line=" << suppression.line;
  if (!suppression.kernel.empty()) line << " kernel=" << std::quoted(suppression.kernel);
  if (!suppression.source.empty()) line << " source=" << std::quoted(suppression.source);
  return line.str();
}

Suppression baseline_rule(const Finding& finding, Sources& sources) {
  Suppression rule{.kind = finding.kind, .kernel = escape_glob(finding.kernel.value_or(""))};
  if (finding.locations.empty()) return rule;
  const Location& location = finding.locations.front();
  // Only the name, so that the rule holds in any checkout and from any folder. The line's text keeps it narrow.
  rule.file = escape_glob(std::filesystem::path(location.file).filename().string());
  rule.source = valid_utf8(sources.line(location));
  if (rule.source.empty()) rule.line = location.line;
  return rule;
}

bool is_suppressed(const Finding& finding, const std::vector<Suppression>& rules, Sources& sources) {
  return std::ranges::any_of(rules, [&](const Suppression& rule) { return matches(rule, finding, sources); }) ||
         std::ranges::any_of(finding.locations,
                             [&](const Location& location) { return is_ignored_at(location, finding.kind, sources); });
}

}  // namespace warpwise::report
