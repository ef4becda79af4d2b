#include "ptx/function_parser.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <iterator>
#include <utility>

#include "ptx/constant.hpp"
#include "ptx/declaration.hpp"
#include "ptx/inlining.hpp"
#include "ptx/operand_parser.hpp"
#include "ptx/scopes.hpp"

namespace warpwise::ptx {
namespace {

constexpr uint32_t kAllBytes = ~0U;

class FunctionParser {
 public:
  FunctionParser(Lexer& lexer, ModuleBuilder& builder) : lexer_(lexer), builder_(builder) {}

  void parse(Linkage linkage) {
    function_.linkage = linkage;
    scopes_.open();
    parse_signature();
    parse_performance_directives();
    builder_.add(Function(function_));  // The body may call it.
    if (!lexer_.accept("{")) {
      lexer_.expect(";");
      return;
    }
    parse_block();
    require_symbols_declared();
    function_.defined = true;
    function_.body.shrink_to_fit();
    builder_.add(std::move(function_));
  }

 private:
  void parse_signature() {
    function_.is_kernel = lexer_.next().text == "entry";
    if (lexer_.accept_dotted("attribute")) parse_attributes(lexer_);
    if (!function_.is_kernel && lexer_.accept("(")) parse_parameters(function_.results);
    function_.name = lexer_.expect_name();
    if (lexer_.accept("(")) parse_parameters(function_.parameters);
  }

  void parse_parameters(std::vector<Operand>& parameters) {
    while (!lexer_.accept(")")) {
      if (!parameters.empty()) lexer_.expect(",");
      const Specifiers specifiers = parse_specifiers(lexer_);
      if (!specifiers.is_register && specifiers.variable.space != Space::kParam) {
        lexer_.fail("a parameter must be in .param or .reg");
      }
      const Binding binding = declare(specifiers, lexer_.expect_name());
      const Operand::Kind kind = specifiers.is_register ? Operand::Kind::kRegister : Operand::Kind::kVariable;
      for (uint32_t i = 0; i < binding.components; ++i)
        parameters.push_back({.kind = kind, .index = binding.index + i});
    }
  }

  void parse_performance_directives() {
    while (lexer_.at(Token::Kind::kDotted)) {
      if (lexer_.accept_dotted("pragma")) {
        lexer_.skip_past(";");
        continue;
      }
      std::vector<uint32_t>& values = function_.directives[std::string(lexer_.next().text)];
      if (!lexer_.at(Token::Kind::kNumber)) continue;
      do {
        values.push_back(parse_count(lexer_));
      } while (lexer_.accept(","));
    }
  }

  // Starts after the opening brace.
  void parse_block() {
    const Lexer::Nested nested(lexer_);
    scopes_.open();
    while (!lexer_.accept("}")) parse_statement();
    scopes_.close();
  }

  void parse_statement() {
    if (lexer_.at(Token::Kind::kDotted)) return parse_directive();
    if (lexer_.accept("{")) return parse_block();
    if (lexer_.accept(";")) return;
    std::optional<Operand> guard;
    if (lexer_.accept("@")) guard = operands_.parse_guard();
    if (!lexer_.at(Token::Kind::kName)) lexer_.fail_expecting("an instruction");
    const Token first = lexer_.next();
    if (!guard && lexer_.accept(":")) return parse_label(first.text);
    parse_instruction(first, std::move(guard));
  }

  void parse_directive() {
    if (lexer_.accept_dotted("loc")) return parse_loc();
    if (lexer_.accept_dotted("pragma")) return parse_pragma();
    if (lexer_.accept_dotted("file")) return parse_file(lexer_, builder_.module);
    const Linkage linkage = parse_linkage(lexer_);
    Specifiers specifiers = parse_specifiers(lexer_);
    specifiers.variable.linkage = linkage;
    do {
      const std::string_view name = lexer_.expect_name();
      if (specifiers.is_register && lexer_.accept("<")) {
        scopes_.declare_registers(name, parse_count(lexer_), specifiers.variable.type, specifiers.components);
        lexer_.expect(">");
      } else {
        declare(specifiers, name);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  Binding declare(const Specifiers& specifiers, std::string_view name) {
    if (specifiers.is_register) return scopes_.declare_register(name, specifiers.variable.type, specifiers.components);
    Variable variable = parse_variable(lexer_, specifiers, name, builder_.initialiser_budget_bytes);
    Binding binding{Binding::Kind::kVariable, static_cast<uint32_t>(function_.variables.size())};
    if (variable.space == Space::kGlobal || variable.space == Space::kConst) {
      // It outlives the call, so it moves to the module, under a name that no other can have.
      if (variable.linkage != Linkage::kExtern) variable.name += fmt::format(".{}", builder_.module.variables.size());
      binding = {Binding::Kind::kModuleVariable, builder_.add(std::move(variable))};
    } else {
      function_.variables.push_back(std::move(variable));
    }
    scopes_.bind(name, binding);
    return binding;
  }

  Position parse_position() { return {parse_count(lexer_), parse_count(lexer_), parse_count(lexer_)}; }

  void parse_loc() {
    const Position position = parse_position();
    std::optional<Position> inlined_at;
    while (lexer_.accept(",")) {
      if (lexer_.accept_name("inlined_at")) {
        inlined_at = parse_position();
      } else if (lexer_.accept_name("function_name")) {
        lexer_.next();
        parse_offset(lexer_);
      } else {
        lexer_.fail_expecting("`function_name` or `inlined_at`");
      }
    }
    const int32_t line = chains_.add(position, inlined_at);
    // Line 0 marks code that the optimiser moved or merged. The line before it is of more use to a reader than none.
    if (position[1] != 0) source_ = line;
  }

  void parse_pragma() {
    constexpr std::string_view kUsedBytes = "used_bytes_mask ";
    do {
      const std::string pragma = lexer_.expect_string();
      if (pragma.starts_with(kUsedBytes)) used_bytes_ = std::strtoul(pragma.c_str() + kUsedBytes.size(), nullptr, 0);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_label(std::string_view name) {
    if (!scopes_.declare_label(name)) lexer_.fail(fmt::format("the label `{}` is defined twice", name));
    if (lexer_.accept_dotted("callprototype") || lexer_.accept_dotted("calltargets")) return lexer_.skip_past(";");
    if (!lexer_.accept_dotted("branchtargets")) return;
    std::vector<uint32_t>& targets = function_.labels.back().targets;
    do {
      scopes_.use_label({.name = lexer_.peek(),
                         .in_target_list = true,
                         .owner = static_cast<uint32_t>(function_.labels.size() - 1),
                         .slot = static_cast<uint32_t>(targets.size())});
      lexer_.expect_name();
      targets.push_back(0);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_instruction(const Token& opcode, std::optional<Operand> guard) {
    const auto index = static_cast<uint32_t>(function_.body.size());
    Instruction& instruction = function_.body.emplace_back();
    instruction.opcode = opcode.text;
    instruction.guard = std::move(guard);
    instruction.source = source_;
    instruction.ptx_line = opcode.line;
    instruction.used_bytes = std::exchange(used_bytes_, kAllBytes);

    modifiers_.clear();
    while (lexer_.at(Token::Kind::kDotted)) modifiers_.push_back(lexer_.next().text);
    instruction.modifiers = std::vector<std::string>(modifiers_.begin(), modifiers_.end());

    parsed_operands_.clear();
    while (!lexer_.at(";")) {
      if (!parsed_operands_.empty() && !lexer_.accept(",")) lexer_.fail_expecting("`,` or `;`");
      const Token first = lexer_.peek();
      const auto slot = static_cast<uint32_t>(parsed_operands_.size());
      const Operand& operand = parsed_operands_.emplace_back(operands_.parse(opcode.text));
      if (operand.kind == Operand::Kind::kSymbol && operand.name == first.text) {
        scopes_.use_label({.name = first, .owner = index, .slot = slot});
      }
    }
    lexer_.next();
    instruction.operands.assign(std::make_move_iterator(parsed_operands_.begin()),
                                std::make_move_iterator(parsed_operands_.end()));
  }

  void require_symbols_declared() const {
    for (const LabelUse& use : scopes_.unresolved()) {
      if (use.in_target_list || !builder_.declares(use.name.text)) {
        throw ParseError(use.name.line, fmt::format("`{}` is not declared", use.name.text));
      }
    }
  }

  Lexer& lexer_;
  ModuleBuilder& builder_;
  Function function_;
  Scopes scopes_{function_};
  OperandParser operands_{lexer_, scopes_, function_, builder_};
  InliningChains chains_{builder_.module.lines};
  int32_t source_ = -1;
  uint32_t used_bytes_ = kAllBytes;
  // Reused, so that each instruction's lists are allocated once and at their exact size.
  std::vector<std::string_view> modifiers_;
  std::vector<Operand> parsed_operands_;
};

}  // namespace

void parse_function(Lexer& lexer, ModuleBuilder& builder, Linkage linkage) {
  FunctionParser(lexer, builder).parse(linkage);
}

void parse_file(Lexer& lexer, Module& module) {
  std::string& path = module.files[parse_count(lexer)];
  path = lexer.expect_string();
  if (lexer.at(Token::Kind::kString)) {  // Clang gives the folder and the name apart.
    const std::string name = lexer.expect_string();
    path = name.starts_with('/') ? name : path + '/' + name;
  }
  while (lexer.accept(",")) parse_integer(lexer);  // Time stamp and size.
}

}  // namespace warpwise::ptx
