// A kernel's source as words, for what the PTX no longer says.
#pragma once

#include <cctype>
#include <span>
#include <string>
#include <vector>

#include "report/finding.hpp"

namespace warpwise::perf {

struct Token {
  std::string text;
  uint32_t line;

  bool is_name() const { return std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_'; }
  bool is_assignment() const {
    return text.ends_with('=') && text != "==" && text != "!=" && text != "<=" && text != ">=";
  }
};
using Tokens = std::span<const Token>;

// Up to the end of a line, without comments or pragmas.
std::vector<Token> read_tokens(const report::Location& last);

// What lies within the last pair of these brackets. `tokens` is cut back to what precedes them.
Tokens take_last_group(Tokens& tokens, std::string_view open, std::string_view close);

}  // namespace warpwise::perf
