#include "ptx/operand_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ptx/constant.hpp"

namespace warpwise::ptx {
namespace {

using Kind = Operand::Kind;

bool is_name(const Token& token) { return token.kind == Token::Kind::kName && token.text != kWarpSizeName; }
bool is_in_memory(const Operand& operand) { return operand.kind == Kind::kVariable || operand.kind == Kind::kSymbol; }

Operand immediate(Constant value) {
  const Kind kind = value.kind == Constant::Kind::kFloat32   ? Kind::kFloat32
                    : value.kind == Constant::Kind::kFloat64 ? Kind::kFloat64
                                                             : Kind::kInteger;
  return {.kind = kind, .bits = value.bits};
}

Operand address_of(Operand base) {
  Operand address{.kind = Kind::kAddress, .offset = std::exchange(base.offset, 0)};
  address.elements.push_back(std::move(base));
  return address;
}

}  // namespace

Operand OperandParser::parse(std::string_view opcode) {
  Operand first = parse_term(opcode);
  if (!lexer_.accept("|")) return first;
  require_declared(first);
  Operand pair{.kind = Kind::kPair};
  pair.elements.push_back(std::move(first));
  pair.elements.push_back(parse_element());
  return pair;
}

Operand OperandParser::parse_guard() {
  Operand guard = parse_element();
  if (guard.kind != Kind::kRegister) lexer_.fail("a guard must be a predicate register");
  return guard;
}

Operand OperandParser::parse_term(std::string_view opcode) {
  if (is_name(lexer_.peek())) {
    Operand operand = parse_name();
    if (!is_in_memory(operand)) return operand;
    if (lexer_.accept("[")) return parse_array_element(std::move(operand), opcode);
    operand.offset = parse_offset(lexer_);
    return operand;
  }
  if (lexer_.accept("[")) return parse_address();
  if (lexer_.accept("{")) return parse_group(Kind::kVector, "}");
  if (opcode == "call" && lexer_.accept("(")) return parse_group(Kind::kList, ")");
  if ((lexer_.at("!") || lexer_.at("-")) && is_name(lexer_.peek_second())) {
    lexer_.next();
    Operand operand = parse_name();
    if (operand.kind != Kind::kRegister && operand.kind != Kind::kSpecial)
      lexer_.fail("only a register can be negated");
    operand.negated = true;
    return operand;
  }
  return immediate(parse_constant(lexer_));
}

// An operand inside another, where no label can stand.
Operand OperandParser::parse_element() {
  const Lexer::Nested nested(lexer_);
  Operand element = parse_term({});
  require_declared(element);
  return element;
}

Operand OperandParser::parse_group(Operand::Kind kind, std::string_view closer) {
  Operand group{.kind = kind};
  while (!lexer_.accept(closer)) {
    if (!group.elements.empty()) lexer_.expect(",");
    group.elements.push_back(parse_element());
  }
  return group;
}

Operand OperandParser::parse_address() {
  Operand address = address_of(parse_element());
  if (!is_in_memory(address.elements[0])) address.offset = parse_offset(lexer_);
  while (lexer_.accept(",")) address.elements.push_back(parse_element());
  lexer_.expect("]");
  lexer_.accept_dotted("unified");
  return address;
}

Operand OperandParser::parse_name() {
  const std::string_view name = lexer_.expect_name();
  if (const Binding* binding = scopes_.find(name)) {
    if (binding->kind == Binding::Kind::kRegister) return parse_register(*binding);
    if (binding->kind == Binding::Kind::kVariable) return {.kind = Kind::kVariable, .index = binding->index};
    return {.kind = Kind::kSymbol, .name = builder_.module.variables[binding->index].name};
  }
  if (name == "_") return {.kind = Kind::kSink};
  if (name[0] != '%' || builder_.find_variable(name) != nullptr)
    return {.kind = Kind::kSymbol, .name = std::string(name)};
  Operand special{.kind = Kind::kSpecial, .name = std::string(name)};
  if (lexer_.at(Token::Kind::kDotted)) special.name.append(".").append(lexer_.next().text);
  return special;
}

Operand OperandParser::parse_register(const Binding& binding) {
  const std::string_view selector = lexer_.at(Token::Kind::kDotted) ? lexer_.next().text : std::string_view();
  if (binding.components == 1) return {.kind = Kind::kRegister, .index = binding.index, .name = std::string(selector)};
  if (selector.empty()) {
    Operand vector{.kind = Kind::kVector};
    for (uint32_t i = 0; i < binding.components; ++i) {
      vector.elements.push_back({.kind = Kind::kRegister, .index = binding.index + i});
    }
    return vector;
  }
  const size_t component = std::min(std::string_view("xyzw").find(selector), std::string_view("rgba").find(selector));
  if (selector.size() != 1 || component >= binding.components) {
    lexer_.fail(fmt::format("the vector has no component .{}", selector));
  }
  return {.kind = Kind::kRegister, .index = binding.index + static_cast<uint32_t>(component)};
}

// `a[2]` is the element's address to mov and cvta, and the element itself to everything else.
Operand OperandParser::parse_array_element(Operand array, std::string_view opcode) {
  const Variable* variable =
      array.kind == Kind::kVariable ? &function_.variables[array.index] : builder_.find_variable(array.name);
  if (variable == nullptr) lexer_.fail(fmt::format("`{}` is not an array", array.name));
  array.offset = static_cast<int64_t>(parse_integer(lexer_) * variable->type.bytes());
  lexer_.expect("]");
  if (opcode == "mov" || opcode == "cvta") return array;
  return address_of(std::move(array));
}

void OperandParser::require_declared(const Operand& operand) const {
  if (operand.kind == Kind::kSymbol && !builder_.declares(operand.name)) {
    lexer_.fail(fmt::format("`{}` is not declared", operand.name));
  }
}

}  // namespace warpwise::ptx
