#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/error.hpp"
#include "cli/outputs.hpp"
#include "cli/values.hpp"
#include "report/explanations.hpp"
#include "report/printers/terminal.hpp"
#include "report/sources.hpp"
#include "report/text.hpp"
#include "report/topics.hpp"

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

std::string list_topics() {
  std::vector<std::vector<std::string>> rows = {{"topic", "also"}};
  for (const report::Topic& topic : report::topics()) {
    const std::vector<std::string> names = split(topic.names, '|');
    rows.push_back({names.front(), fmt::format("{}", fmt::join(names.begin() + 1, names.end(), ", "))});
  }
  return report::format_table(rows);
}

// "Limited by" and "note[bank_conflict]" as the names are spelt.
std::string as_name(std::string_view typed) {
  if (typed.ends_with(']')) typed = typed.substr(0, typed.size() - 1).substr(typed.find('[') + 1);
  std::string name;
  for (const unsigned char letter : report::trimmed(typed))
    name += letter == ' ' || letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
  return name;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      diagonal =
          std::exchange(row[at], std::min({row[at] + 1, row[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

std::vector<std::string> explainable_words() {
  std::vector<std::string> words;
  words.reserve(report::kKindCount);
  for (size_t kind = 0; kind < report::kKindCount; ++kind) words.emplace_back(name(static_cast<report::Kind>(kind)));
  for (const report::Topic& topic : report::topics())
    std::ranges::move(split(topic.names, '|'), std::back_inserter(words));
  return words;
}

// Those with a slip of the pen first, and then those that hold the word or are part of it.
std::vector<std::string> near_misses(const std::string& word) {
  constexpr size_t kMostSuggestions = 3, kShortestPart = 4;
  const size_t most_slips = std::min<size_t>(3, (word.size() + 2) / 3);
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const std::string& name : explainable_words()) {
    const bool overlaps = std::min(name.size(), word.size()) >= kShortestPart &&
                          (name.find(word) != name.npos || word.find(name) != word.npos);
    const size_t distance = std::min(edit_distance(word, name), overlaps ? most_slips : SIZE_MAX);
    if (distance <= most_slips) ranked.emplace_back(distance, name);
  }
  std::ranges::stable_sort(ranked, {}, &std::pair<size_t, std::string>::first);
  std::vector<std::string> names;
  for (const auto& [distance, name] : ranked) {
    if (distance == ranked.front().first && names.size() < kMostSuggestions) names.push_back("`" + name + "`");
  }
  return names;
}

std::optional<std::string> explain_word(const std::string& word) {
  if (word == "topics") return list_topics();
  if (const auto kind = report::find_kind(word)) return explain(*kind);
  for (const report::Topic& topic : report::topics()) {
    const std::vector<std::string> names = split(topic.names, '|');
    if (std::ranges::count(names, word) > 0) return fmt::format("{}\n\n{}\n", names.front(), topic.text);
  }
  return std::nullopt;
}

// Several words may be one name, as in `warpwise explain bank conflict`.
std::string explain_words(const std::vector<std::string>& typed) {
  if (const auto text = explain_word(as_name(fmt::format("{}", fmt::join(typed, " "))))) return *text;
  std::vector<std::string> texts;
  for (const std::string& word : typed) {
    const auto text = explain_word(as_name(word));
    if (text) {
      texts.push_back(*text);
      continue;
    }
    const std::vector<std::string> near = near_misses(as_name(word));
    throw Error(fmt::format("`{}` is not a kind of finding or a topic", word),
                (near.empty() ? "" : fmt::format("did you mean {}? ", fmt::join(near, " or "))) +
                    "`warpwise explain` lists the kinds, and `warpwise explain topics` the rest");
  }
  return fmt::format("{}", fmt::join(texts, "\n"));
}

}  // namespace

Command explain_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {.name = "explain",
          .summary = "Explain a kind of finding with an example and its fix, or a word of the tables",
          .options = {{"KIND", "KIND", "The kind or the word to explain; without one, all kinds are listed",
                       [words](const std::string& word) { words->push_back(word); }}},
          .examples = {"warpwise explain race", "warpwise explain occupancy", "warpwise explain topics",
                       "warpwise explain"},
          .run = [words] {
            write_output("-", words->empty() ? list_kinds() : explain_words(*words));
            if (words->empty()) print_to_stderr("\n`warpwise explain topics` lists the other words that it knows.\n");
            return 0;
          }};
}

}  // namespace warpwise::cli
