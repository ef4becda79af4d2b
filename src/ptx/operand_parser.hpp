// The operands of an instruction.
#pragma once

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"
#include "ptx/module_builder.hpp"
#include "ptx/scopes.hpp"

namespace warpwise::ptx {

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Scopes& scopes, const Function& function, const ModuleBuilder& builder)
      : lexer_(lexer), scopes_(scopes), function_(function), builder_(builder) {}

  // A name that is no register or variable of the function comes back as a kSymbol. It may yet prove to be a label.
  Operand parse(std::string_view opcode);
  Operand parse_guard();

 private:
  Operand parse_term(std::string_view opcode);
  Operand parse_element();
  Operand parse_group(Operand::Kind kind, std::string_view closer);
  Operand parse_address();
  Operand parse_name();
  Operand parse_register(const Binding& binding);
  Operand parse_array_element(Operand array, std::string_view opcode);
  void require_declared(const Operand& operand) const;

  Lexer& lexer_;
  Scopes& scopes_;
  const Function& function_;
  const ModuleBuilder& builder_;
};

}  // namespace warpwise::ptx
