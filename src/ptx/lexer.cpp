#include "ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ptx/error.hpp"

namespace warpwise::ptx {
namespace {

using enum Token::Kind;

constexpr size_t kMaxQuotedBytes = 40;

bool is_word_char(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$'; }

// nvcc writes the bytes of a path that are not printable ASCII as three octal digits.
std::string unescape(std::string_view text) {
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kControls = "\b\f\n\r\t";
  std::string result;
  for (const char *c = text.data(), *end = c + text.size(); c != end;) {
    if (*c != '\\') {
      result += *c++;
      continue;
    }
    ++c;
    unsigned code = 0;
    if (const char* after = std::from_chars(c, c + std::min<ptrdiff_t>(3, end - c), code, 8).ptr; after != c) {
      result += static_cast<char>(code);
      c = after;
    } else {
      const size_t letter = kLetters.find(*c);
      result += letter == std::string_view::npos ? *c : kControls[letter];
      ++c;
    }
  }
  return result;
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) { scan(); }

Token Lexer::peek_second() const {
  Lexer ahead = *this;
  ahead.scan();
  return ahead.token_;
}

Token Lexer::next() {
  const Token token = token_;
  scan();
  return token;
}

void Lexer::expect(std::string_view punctuation) {
  if (!accept(punctuation)) fail_expecting(fmt::format("`{}`", punctuation));
}

std::string_view Lexer::expect_name() {
  if (!at(kName)) fail_expecting("a name");
  return next().text;
}

std::string Lexer::expect_string() {
  if (!at(kString)) fail_expecting("a string");
  return unescape(next().text);
}

void Lexer::skip_past(std::string_view punctuation) {
  while (!at(punctuation) && !at(kEnd)) scan();
  expect(punctuation);
}

void Lexer::fail(const std::string& reason) const { throw ParseError(token_.line, reason); }

void Lexer::fail_expecting(std::string_view wanted) const {
  if (at(kEnd)) fail(fmt::format("expected {}, but the text ends", wanted));
  if (at(kString)) fail(fmt::format("expected {}, found a string", wanted));
  fail(
      fmt::format("expected {}, found `{}{}`", wanted, at(kDotted) ? "." : "", token_.text.substr(0, kMaxQuotedBytes)));
}

Lexer::Nested::Nested(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == kMaxNesting) lexer.fail(fmt::format("nesting is deeper than the limit of {}", kMaxNesting));
  ++lexer.depth_;
}

void Lexer::scan() {
  skip_blanks();
  const size_t start = position_;
  const char c = char_at(start);
  const auto finish = [this](Token::Kind kind, size_t begin, size_t end) {
    token_.kind = kind;
    token_.text = {text_.data() + begin, end - begin};
    position_ = end;
  };
  if (start == text_.size()) {
    finish(kEnd, start, start);
  } else if (is_digit(c)) {
    finish(kNumber, start, number_end(start));
  } else if (is_word_char(c) || (c == '%' && is_word_char(char_at(start + 1)))) {
    finish(kName, start, word_end(start + 1));
  } else if (c == '.' && is_word_char(char_at(start + 1))) {
    finish(kDotted, start + 1, dotted_end(start + 1));
  } else if (c == '"') {
    finish(kString, start + 1, string_end(start + 1));
    ++position_;
  } else {
    finish(kPunctuation, start, punctuation_end(start));
  }
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = char_at(position_);
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      token_.line += c == '\n' ? 1 : 0;
      ++position_;
    } else if (c == '/' && char_at(position_ + 1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && char_at(position_ + 1) == '*') {
      const size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) fail("a comment is not closed");
      token_.line += std::count(text_.begin() + position_, text_.begin() + end, '\n');
      position_ = end + 2;
    } else {
      return;
    }
  }
}

size_t Lexer::word_end(size_t position) const {
  while (is_word_char(char_at(position))) ++position;
  return position;
}

size_t Lexer::dotted_end(size_t position) const {
  position = word_end(position);
  while (char_at(position) == ':' && char_at(position + 1) == ':') position = word_end(position + 2);
  return position;
}

size_t Lexer::number_end(size_t position) const {
  size_t end = word_end(position);
  if (char_at(end) == '.') end = word_end(end + 1);
  const bool hexadecimal = std::string_view("xXfFdD").find(char_at(position + 1)) != std::string_view::npos;
  const bool signed_exponent = (text_[end - 1] | 0x20) == 'e' && (char_at(end) == '+' || char_at(end) == '-');
  return signed_exponent && !hexadecimal ? word_end(end + 1) : end;
}

size_t Lexer::string_end(size_t position) const {
  for (; char_at(position) != '"'; position += text_[position] == '\\' ? 2 : 1) {
    if (position >= text_.size() || text_[position] == '\n') fail("a string is not closed");
  }
  return position;
}

size_t Lexer::punctuation_end(size_t position) const {
  const char c = text_[position];
  if (c <= ' ' || c > '~') fail(fmt::format("unexpected byte {:#04x}", static_cast<uint8_t>(c)));
  const char second = char_at(position + 1);
  const bool doubled = second == c && (c == '<' || c == '>' || c == '&' || c == '|');
  const bool comparison = second == '=' && (c == '<' || c == '>' || c == '=' || c == '!');
  return position + (doubled || comparison ? 2 : 1);
}

}  // namespace warpwise::ptx
