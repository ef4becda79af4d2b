// Findings that the user has chosen not to see. docs/suppressing.md gives the formats.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "report/finding.hpp"
#include "report/sources.hpp"

namespace warpwise::report {

// One line of a suppression file. Whatever it leaves out matches everything.
struct Suppression {
  std::optional<Kind> kind;
  std::string file;    // A glob for the path, or for its last components.
  std::string kernel;  // A glob.
  std::string source;  // The text of the line, which stays the same when lines are added above it.
  uint32_t line = 0;

  bool operator==(const Suppression&) const = default;
};

struct SuppressionError : std::runtime_error {
  SuppressionError(uint32_t line, const std::string& message) : std::runtime_error(message), line(line) {}
  uint32_t line;
};

std::vector<Suppression> parse_suppressions(std::string_view text);  // Throws SuppressionError.
std::string to_line(const Suppression& suppression);                 // The inverse, without a line end.

// The narrowest rule that matches this finding and survives edits elsewhere in its file.
Suppression baseline_rule(const Finding& finding, Sources& sources);

// Whether one of the rules, or a `// warpwise: ignore KIND` comment at one of its lines, silences a finding.
bool is_suppressed(const Finding& finding, const std::vector<Suppression>& rules, Sources& sources);

}  // namespace warpwise::report
