#include "perf/source_tokens.hpp"

#include <algorithm>

#include "report/sources.hpp"

namespace warpwise::perf {
namespace {

size_t token_length(std::string_view text) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (is_word(text[0])) return std::ranges::find_if_not(text, is_word) - text.begin();
  if (text[0] == '"' || text[0] == '\'') return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  return text.size() > 1 && text[1] == '=' && std::string_view("+-*/%&|^<>=!").find(text[0]) != text.npos ? 2 : 1;
}

}  // namespace

std::vector<Token> read_tokens(const report::Location& last) {
  const std::vector<std::string> lines = report::split_lines(report::read_file(last.file));
  std::vector<Token> tokens;
  bool in_comment = false;
  for (uint32_t line = 1; line <= last.line && last.line <= lines.size(); ++line) {
    for (std::string_view rest = lines[line - 1]; !rest.empty();) {
      size_t length = 1;
      if (rest.starts_with(in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
        length = 2;
      } else if (!in_comment && (rest.starts_with("//") || rest.starts_with("#pragma"))) {
        break;
      } else if (!in_comment && std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
        length = token_length(rest);
        tokens.push_back({std::string(rest.substr(0, length)), line});
      }
      rest.remove_prefix(length);
    }
  }
  return tokens;
}

Tokens take_last_group(Tokens& tokens, std::string_view open, std::string_view close) {
  while (!tokens.empty() && tokens.back().text != close) tokens = tokens.first(tokens.size() - 1);
  int depth = 0;
  for (size_t at = tokens.size(); at-- > 0;) {
    depth += tokens[at].text == close ? 1 : tokens[at].text == open ? -1 : 0;
    if (depth > 0) continue;
    const Tokens group = tokens.subspan(at + 1, tokens.size() - at - 2);
    tokens = tokens.first(at);
    return group;
  }
  return {};
}

}  // namespace warpwise::perf
