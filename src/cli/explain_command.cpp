#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/outputs.hpp"
#include "cli/values.hpp"
#include "report/explanations.hpp"
#include "report/printers/terminal.hpp"
#include "report/sources.hpp"

namespace warpwise::cli {
namespace {

std::string indented(std::string_view code) {
  std::string text;
  for (const std::string& line : report::split_lines(code)) text += "    " + line + "\n";
  return text;
}

std::string explain(report::Kind kind) {
  const report::Explanation& about = report::explanation_of(kind);
  return fmt::format(
      "{0}[{1}]: {2}\n\n{3}\n\nFaulty:\n{4}\nFixed:\n{5}\nTo accept one such finding, end its line with: // warpwise: "
      "ignore {1}\n",
      name(about.severity), name(kind), about.summary, about.cause, indented(about.faulty), indented(about.fixed));
}

std::string list_kinds() {
  std::vector<std::vector<std::string>> rows = {{"kind", "severity", "meaning"}};
  for (size_t i = 0; i < report::kKindCount; ++i) {
    const report::Explanation& about = report::explanation_of(static_cast<report::Kind>(i));
    rows.push_back({std::string(name(about.kind)), std::string(name(about.severity)), std::string(about.summary)});
  }
  return report::format_table(rows);
}

}  // namespace

Command explain_command() {
  const auto text = std::make_shared<std::string>();
  return {.name = "explain",
          .summary = "Explain a kind of finding, with an example and its fix",
          .options = {{"KIND", "KIND", "The kind to explain; without one, all are listed",
                       [text](const std::string& kind) {
                         *text += (text->empty() ? "" : "\n") + explain(parse_kind(kind));
                       }}},
          .examples = {"warpwise explain race", "warpwise explain"},
          .run = [text] {
            write_output("-", text->empty() ? list_kinds() : *text);
            return 0;
          }};
}

}  // namespace warpwise::cli
