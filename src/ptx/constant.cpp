#include "ptx/constant.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <limits>
#include <optional>
#include <utility>

namespace warpwise::ptx {
namespace {

using enum Constant::Kind;

constexpr uint64_t kWarpSize = 32;
constexpr uint64_t kMostNegative = uint64_t{1} << 63;

Constant from_double(double value) { return {kFloat64, std::bit_cast<uint64_t>(value)}; }
Constant from_bool(bool value) { return {kSigned, value ? 1U : 0U}; }

template <typename T, typename... Base>
std::optional<T> convert(std::string_view digits, Base... base) {
  T value{};
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  return stop == digits.data() + digits.size() && error == std::errc() ? std::optional(value) : std::nullopt;
}

std::optional<Constant> read_literal(std::string_view text) {
  const char prefix = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f' || prefix == 'd') {
    const auto bits = convert<uint64_t>(text.substr(2), 16);
    if (!bits || text.size() != (prefix == 'f' ? 10U : 18U)) return std::nullopt;
    return Constant{prefix == 'f' ? kFloat32 : kFloat64, *bits};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const auto value = convert<double>(text);
    return value ? std::optional(from_double(*value)) : std::nullopt;
  }
  const bool marked_unsigned = text.ends_with('U');
  if (marked_unsigned) text.remove_suffix(1);
  const auto bits = prefix == 'x'   ? convert<uint64_t>(text.substr(2), 16)
                    : prefix == 'b' ? convert<uint64_t>(text.substr(2), 2)
                                    : convert<uint64_t>(text, text[0] == '0' ? 8 : 10);
  if (!bits) return std::nullopt;
  return Constant{marked_unsigned || *bits >= kMostNegative ? kUnsigned : kSigned, *bits};
}

Constant parse_literal(Lexer& lexer) {
  std::optional<Constant> value;
  if (lexer.at(Token::Kind::kNumber)) value = read_literal(lexer.peek().text);
  if (lexer.at(Token::Kind::kDotted)) value = read_literal("0." + std::string(lexer.peek().text));
  if (!value) lexer.fail_expecting("a number");
  lexer.next();
  return *value;
}

uint64_t integer_of(const Lexer& lexer, Constant value) {
  if (value.is_float()) lexer.fail("expected an integer, found a floating-point number");
  return value.bits;
}

Constant negate(Constant value) {
  if (value.kind == kFloat32) return {kFloat32, value.bits ^ (uint64_t{1} << 31)};
  if (value.kind == kFloat64) return {kFloat64, value.bits ^ kMostNegative};
  return {value.kind, 0 - value.bits};
}

Constant parse_unary(Lexer& lexer) {
  if (lexer.accept_name(kWarpSizeName)) return {kSigned, kWarpSize};
  if (!lexer.at(Token::Kind::kPunctuation)) return parse_literal(lexer);
  const Lexer::Nested nested(lexer);
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("-")) return negate(parse_unary(lexer));
  if (lexer.accept("!")) return from_bool(integer_of(lexer, parse_unary(lexer)) == 0);
  if (lexer.accept("~")) return {kUnsigned, ~integer_of(lexer, parse_unary(lexer))};
  if (!lexer.accept("(")) lexer.fail_expecting("a number");
  if (lexer.at_dotted("s64") || lexer.at_dotted("u64")) {
    const Constant::Kind kind = lexer.next().text == "s64" ? kSigned : kUnsigned;
    lexer.expect(")");
    return {kind, integer_of(lexer, parse_unary(lexer))};
  }
  const Constant value = parse_constant(lexer);
  lexer.expect(")");
  return value;
}

// As in C. Gives 0 for a token that is no binary operator.
int precedence(const Token& token) {
  static constexpr std::pair<std::string_view, int> kOperators[] = {
      {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},  {"-", 9}, {"<<", 8}, {">>", 8}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"==", 6}, {"!=", 6}, {"&", 5}, {"^", 4},  {"|", 3},  {"&&", 2}, {"||", 1}};
  if (token.kind != Token::Kind::kPunctuation || token.text == "," || token.text == ";") return 0;
  for (const auto& [spelling, level] : kOperators) {
    if (spelling == token.text) return level;
  }
  return 0;
}

template <typename T>
std::optional<bool> compare(std::string_view op, T a, T b) {
  if (op == "<") return a < b;
  if (op == ">") return a > b;
  if (op == "<=") return a <= b;
  if (op == ">=") return a >= b;
  if (op == "==") return a == b;
  if (op == "!=") return a != b;
  return std::nullopt;
}

Constant apply_to_floats(const Lexer& lexer, std::string_view op, double a, double b) {
  if (const auto truth = compare(op, a, b)) return from_bool(*truth);
  if (op == "+") return from_double(a + b);
  if (op == "-") return from_double(a - b);
  if (op == "*") return from_double(a * b);
  if (op == "/") return from_double(a / b);
  lexer.fail(fmt::format("`{}` needs integers", op));
}

Constant apply_to_integers(const Lexer& lexer, std::string_view op, Constant left, Constant right) {
  const Constant::Kind kind = left.kind == kUnsigned || right.kind == kUnsigned ? kUnsigned : kSigned;
  const uint64_t a = left.bits, b = right.bits;
  const auto signed_a = static_cast<int64_t>(a), signed_b = static_cast<int64_t>(b);
  if (const auto truth = kind == kSigned ? compare(op, signed_a, signed_b) : compare(op, a, b)) {
    return from_bool(*truth);
  }
  if (op == "+") return {kind, a + b};
  if (op == "-") return {kind, a - b};
  if (op == "*") return {kind, a * b};
  if (op == "&") return {kUnsigned, a & b};
  if (op == "^") return {kUnsigned, a ^ b};
  if (op == "|") return {kUnsigned, a | b};
  if (op == "&&") return from_bool(a != 0 && b != 0);
  if (op == "||") return from_bool(a != 0 || b != 0);
  if (op == "<<") return {left.kind, a << (b % 64)};
  if (op == ">>")
    return {left.kind, left.kind == kSigned ? static_cast<uint64_t>(signed_a >> (b % 64)) : a >> (b % 64)};
  if (b == 0) lexer.fail("division by zero");
  if (op == "%") return {kSigned, a % b};  // Unlike C's, it reads its operands as unsigned.
  if (kind == kUnsigned) return {kind, a / b};
  return {kind, signed_b == -1 ? 0 - a : static_cast<uint64_t>(signed_a / signed_b)};
}

Constant parse_binary(Lexer& lexer, int lowest_level) {
  Constant left = parse_unary(lexer);
  for (int level = precedence(lexer.peek()); level >= lowest_level; level = precedence(lexer.peek())) {
    const std::string_view op = lexer.next().text;
    const Constant right = parse_binary(lexer, level + 1);
    left = left.is_float() || right.is_float() ? apply_to_floats(lexer, op, left.as_double(), right.as_double())
                                               : apply_to_integers(lexer, op, left, right);
  }
  return left;
}

}  // namespace

double Constant::as_double() const {
  if (kind == kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (kind == kFloat64) return std::bit_cast<double>(bits);
  return kind == kSigned ? static_cast<double>(static_cast<int64_t>(bits)) : static_cast<double>(bits);
}

Constant parse_constant(Lexer& lexer) {
  const Constant condition = parse_binary(lexer, 1);
  if (!lexer.accept("?")) return condition;
  const Lexer::Nested nested(lexer);
  const Constant if_true = parse_constant(lexer);
  lexer.expect(":");
  const Constant if_false = parse_constant(lexer);
  return integer_of(lexer, condition) != 0 ? if_true : if_false;
}

uint64_t parse_integer(Lexer& lexer) { return integer_of(lexer, parse_constant(lexer)); }

int64_t parse_offset(Lexer& lexer) {
  return lexer.at("+") || lexer.at("-") ? static_cast<int64_t>(parse_integer(lexer)) : 0;
}

uint32_t parse_count(Lexer& lexer) {
  const uint64_t count = integer_of(lexer, parse_literal(lexer));
  if (count > std::numeric_limits<uint32_t>::max()) lexer.fail(fmt::format("{} does not fit in 32 bits", count));
  return static_cast<uint32_t>(count);
}

}  // namespace warpwise::ptx
