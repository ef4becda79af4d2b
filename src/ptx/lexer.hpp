// PTX text as a stream of tokens, with one token of lookahead. Copy the lexer to look further.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpwise::ptx {

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    kName,    // add, %r1, $L__BB0_1, _
    kDotted,  // .reg, .shared::cta, .2d; `text` leaves out the dot.
    kNumber,
    kString,  // `text` is what lies between the quotes, still escaped.
    kPunctuation,
  };
  Kind kind = Kind::kEnd;
  std::string_view text;
  uint32_t line = 1;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return token_; }
  Token peek_second() const;
  Token next();

  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view punctuation) const { return at(Token::Kind::kPunctuation) && token_.text == punctuation; }
  bool at_dotted(std::string_view word) const { return at(Token::Kind::kDotted) && token_.text == word; }

  // These consume the token if it matches.
  bool accept(std::string_view punctuation) { return consume_if(at(punctuation)); }
  bool accept_dotted(std::string_view word) { return consume_if(at_dotted(word)); }
  bool accept_name(std::string_view name) { return consume_if(at(Token::Kind::kName) && token_.text == name); }

  // These fail unless it matches.
  void expect(std::string_view punctuation);
  std::string_view expect_name();
  std::string expect_string();

  // Consumes everything up to and including `punctuation`.
  void skip_past(std::string_view punctuation);

  [[noreturn]] void fail(const std::string& reason) const;
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  // Counts one level of nesting while it lives, so that no input can exhaust the stack.
  class Nested {
   public:
    explicit Nested(Lexer& lexer);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --lexer_.depth_; }

   private:
    Lexer& lexer_;
  };

 private:
  bool consume_if(bool matches) {
    if (matches) scan();
    return matches;
  }
  char char_at(size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  void scan();
  void skip_blanks();
  size_t word_end(size_t position) const;
  size_t dotted_end(size_t position) const;
  size_t number_end(size_t position) const;
  size_t string_end(size_t position) const;
  size_t punctuation_end(size_t position) const;

  std::string_view text_;
  size_t position_ = 0;
  Token token_;
  uint32_t depth_ = 0;
};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace warpwise::ptx
