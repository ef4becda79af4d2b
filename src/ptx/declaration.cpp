#include "ptx/declaration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "ptx/constant.hpp"
#include "ptx/error.hpp"

namespace warpwise::ptx {
namespace {

std::optional<Space> space_named(const Token& token) {
  static constexpr std::pair<std::string_view, Space> kSpaces[] = {{"param", Space::kParam},
                                                                   {"global", Space::kGlobal},
                                                                   {"shared", Space::kShared},
                                                                   {"local", Space::kLocal},
                                                                   {"const", Space::kConst}};
  for (const auto& [name, space] : kSpaces) {
    if (token.kind == Token::Kind::kDotted && token.text == name) return space;
  }
  return std::nullopt;
}

uint32_t parse_alignment(Lexer& lexer) {
  const uint32_t alignment = parse_count(lexer);
  if (!std::has_single_bit(alignment)) lexer.fail(fmt::format("the alignment {} is no power of two", alignment));
  return alignment;
}

// What follows `.ptr` describes the memory that a parameter points to, not the parameter.
void skip_pointee(Lexer& lexer) {
  if (space_named(lexer.peek())) lexer.next();
  if (lexer.accept_dotted("align")) parse_alignment(lexer);
}

// One level of braces in an initialiser: an array's dimension, or a vector's components.
struct Level {
  uint64_t length = 0;  // 0 if it is unstated.
  uint64_t stride_bytes = 0;
};

uint64_t checked_size(const Lexer& lexer, uint64_t length, uint64_t stride_bytes) {
  if (stride_bytes != 0 && length > kMaxVariableBytes / stride_bytes) {
    lexer.fail(fmt::format("a variable is larger than the limit of {} GiB", kMaxVariableBytes >> 30));
  }
  return length * stride_bytes;
}

class InitialiserParser {
 public:
  InitialiserParser(Lexer& lexer, Variable& variable, size_t& budget_bytes)
      : lexer_(lexer), variable_(variable), budget_bytes_(budget_bytes) {}

  // Returns the number of elements at the outermost level.
  uint64_t parse(std::span<const Level> levels, uint64_t offset) {
    if (levels.empty()) {
      parse_scalar(offset);
      return 1;
    }
    const Lexer::Nested nested(lexer_);
    lexer_.expect("{");
    uint64_t count = 0;
    for (; !lexer_.accept("}"); ++count) {
      if (count > 0) lexer_.expect(",");
      if (count == levels[0].length && count > 0) lexer_.fail("an initialiser has too many elements");
      parse(levels.subspan(1), offset + checked_size(lexer_, count, levels[0].stride_bytes));
    }
    return count;
  }

 private:
  bool at_symbol() const { return lexer_.at(Token::Kind::kName) && lexer_.peek().text != kWarpSizeName; }

  void parse_scalar(uint64_t offset) {
    if (at_symbol()) return parse_whole_address(offset);
    const Constant value = parse_constant(lexer_);
    if (lexer_.accept("(")) return parse_masked(offset, value.bits);
    store(offset, bits_for_type(value));
  }

  Relocation parse_address(uint64_t offset) {
    Relocation relocation{.offset = offset, .symbol = std::string(lexer_.expect_name())};
    if (relocation.symbol == "generic" && lexer_.accept("(")) {
      relocation.generic = true;
      relocation.symbol = lexer_.expect_name();
      lexer_.expect(")");
    }
    relocation.addend = parse_offset(lexer_);
    store(offset, 0);
    return relocation;
  }

  void parse_whole_address(uint64_t offset) {
    Relocation relocation = parse_address(offset);
    if (variable_.type.bytes() >= sizeof(uint64_t)) return variable_.relocations.push_back(relocation);
    for (uint32_t byte = 0; byte < variable_.type.bytes(); ++byte, ++relocation.offset) {
      relocation.byte = byte;
      variable_.relocations.push_back(relocation);
    }
  }

  // 0xFF00(x) is the second byte of x.
  void parse_masked(uint64_t offset, uint64_t mask) {
    const int shift = std::countr_zero(mask);
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) lexer_.fail("a mask must select one byte");
    if (at_symbol()) {
      variable_.relocations.push_back(parse_address(offset));
      variable_.relocations.back().byte = shift / 8;
    } else {
      store(offset, (parse_integer(lexer_) & mask) >> shift);
    }
    lexer_.expect(")");
  }

  uint64_t bits_for_type(Constant value) const {
    const Type type = variable_.type;
    if (type.kind != Type::Class::kFloat && !value.is_float()) return value.bits;
    if (type.bits == 64) return std::bit_cast<uint64_t>(value.as_double());
    if (type.bits != 32) lexer_.fail("this type takes no floating-point initialiser");
    if (value.kind == Constant::Kind::kFloat32) return value.bits;
    return std::bit_cast<uint32_t>(static_cast<float>(value.as_double()));
  }

  // Elements come in ascending order, so each one extends the bytes.
  void store(uint64_t offset, uint64_t bits) {
    const uint64_t end = offset + variable_.type.bytes();
    const uint64_t growth = end - variable_.initial.size();
    if (growth > budget_bytes_) {
      lexer_.fail(fmt::format("initialisers hold more than the limit of {} MiB", kMaxInitialisedBytes >> 20));
    }
    budget_bytes_ -= growth;
    variable_.initial.resize(end);
    std::memcpy(&variable_.initial[offset], &bits, std::min<size_t>(variable_.type.bytes(), sizeof bits));
  }

  Lexer& lexer_;
  Variable& variable_;
  size_t& budget_bytes_;
};

std::vector<Level> parse_dimensions(Lexer& lexer) {
  std::vector<Level> levels;
  while (lexer.accept("[")) {
    levels.push_back({lexer.at("]") ? 0 : parse_integer(lexer)});
    if (levels.size() > 1 && levels.back().length == 0) lexer.fail("only the first dimension may be unstated");
    lexer.expect("]");
  }
  return levels;
}

}  // namespace

Linkage parse_linkage(Lexer& lexer) {
  if (lexer.accept_dotted("visible")) return Linkage::kVisible;
  if (lexer.accept_dotted("extern")) return Linkage::kExtern;
  if (lexer.accept_dotted("weak") || lexer.accept_dotted("common")) return Linkage::kWeak;
  return Linkage::kInternal;
}

bool at_declaration(const Lexer& lexer) { return lexer.at_dotted("reg") || space_named(lexer.peek()); }

bool parse_attributes(Lexer& lexer) {
  bool managed = false;
  lexer.expect("(");
  do {
    if (!lexer.at(Token::Kind::kDotted)) lexer.fail_expecting("an attribute");
    managed |= lexer.next().text == "managed";
    if (lexer.accept("(")) lexer.skip_past(")");
  } while (lexer.accept(","));
  lexer.expect(")");
  return managed;
}

Specifiers parse_specifiers(Lexer& lexer) {
  if (!at_declaration(lexer)) lexer.fail_expecting("a state space");
  Specifiers specifiers{.is_register = lexer.at_dotted("reg")};
  Variable& variable = specifiers.variable;
  variable.space = space_named(lexer.next()).value_or(Space::kGeneric);
  std::optional<uint32_t> alignment;
  while (lexer.at(Token::Kind::kDotted)) {
    if (lexer.accept_dotted("align")) {
      alignment = parse_alignment(lexer);
    } else if (lexer.accept_dotted("attribute")) {
      variable.managed = parse_attributes(lexer);
    } else if (lexer.accept_dotted("ptr")) {
      skip_pointee(lexer);
    } else if (lexer.at_dotted("v2") || lexer.at_dotted("v4") || lexer.at_dotted("v8")) {
      specifiers.components = lexer.next().text[1] - '0';
    } else if (const auto type = parse_type(lexer.peek().text)) {
      variable.type = *type;
      lexer.next();
    } else {
      lexer.fail_expecting("a type");
    }
  }
  if (variable.type.bits == 0) lexer.fail_expecting("a type");
  variable.alignment = alignment.value_or(variable.type.bytes() * specifiers.components);
  return specifiers;
}

Variable parse_variable(Lexer& lexer, const Specifiers& specifiers, std::string_view name, size_t& budget_bytes) {
  Variable variable = specifiers.variable;
  variable.name = name;
  std::vector<Level> levels = parse_dimensions(lexer);
  if (specifiers.components > 1) levels.push_back({specifiers.components});
  variable.size = variable.type.bytes();
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    level->stride_bytes = variable.size;
    variable.size = checked_size(lexer, level->length, level->stride_bytes);
  }
  if (!lexer.accept("=")) return variable;

  if (variable.type.kind == Type::Class::kOpaque) {
    lexer.skip_past("}");  // A sampler's settings.
  } else {
    const uint64_t count = InitialiserParser(lexer, variable, budget_bytes).parse(levels, 0);
    if (variable.size == 0) variable.size = checked_size(lexer, count, levels[0].stride_bytes);
  }
  return variable;
}

}  // namespace warpwise::ptx
