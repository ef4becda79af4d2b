#include "ptx/parser.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "ptx/constant.hpp"
#include "ptx/declaration.hpp"
#include "ptx/function_parser.hpp"
#include "ptx/lexer.hpp"
#include "ptx/module_builder.hpp"

namespace warpwise::ptx {
namespace {

class ModuleParser {
 public:
  explicit ModuleParser(std::string_view text) : lexer_(text), alias_budget_(text.size()) {}

  Module parse() {
    parse_version();
    while (!lexer_.at(Token::Kind::kEnd)) parse_directive();
    for (const Alias& alias : aliases_) resolve(alias);
    return std::move(builder_.module);
  }

 private:
  struct Alias {
    std::string_view name, target;
    uint32_t line;
  };

  void parse_version() {
    if (!lexer_.accept_dotted("version")) lexer_.fail_expecting("`.version`");
    const double version = parse_constant(lexer_).as_double();
    if (!(version >= 1 && version < 100)) lexer_.fail("this is no PTX version");
    builder_.module.version = static_cast<uint32_t>(std::lround(version * 10));
  }

  void parse_directive() {
    if (lexer_.accept(";")) return;
    if (lexer_.accept_dotted("target")) return parse_target();
    if (lexer_.accept_dotted("address_size")) return parse_address_size();
    if (lexer_.accept_dotted("file")) return parse_file(lexer_, builder_.module);
    if (lexer_.accept_dotted("section")) return lexer_.skip_past("}");  // DWARF, which adds nothing to .loc's lines.
    if (lexer_.accept_dotted("pragma")) return lexer_.skip_past(";");
    if (lexer_.accept_dotted("alias")) return parse_alias();
    const Linkage linkage = parse_linkage(lexer_);
    if (lexer_.at_dotted("entry") || lexer_.at_dotted("func")) return parse_function(lexer_, builder_, linkage);
    parse_variables(linkage);
  }

  void parse_target() {
    do {
      const std::string_view word = lexer_.expect_name();
      builder_.module.debug |= word == "debug";
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        std::from_chars(word.data() + word.find('_') + 1, word.data() + word.size(), builder_.module.target);
      }
    } while (lexer_.accept(","));
  }

  void parse_address_size() {
    if (parse_count(lexer_) != 64) lexer_.fail("only 64-bit addresses are supported");
  }

  void parse_variables(Linkage linkage) {
    if (!at_declaration(lexer_) || lexer_.at_dotted("reg")) lexer_.fail_expecting("a function or a variable");
    Specifiers specifiers = parse_specifiers(lexer_);
    specifiers.variable.linkage = linkage;
    do {
      builder_.add(parse_variable(lexer_, specifiers, lexer_.expect_name(), builder_.initialiser_budget_bytes));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_alias() {
    Alias alias{.line = lexer_.peek().line};
    alias.name = lexer_.expect_name();
    lexer_.expect(",");
    alias.target = lexer_.expect_name();
    lexer_.expect(";");
    aliases_.push_back(alias);
  }

  void resolve(const Alias& alias) {
    const Function* declared = builder_.find_function(alias.name);
    const Function* target = builder_.find_function(alias.target);
    if (declared == nullptr || target == nullptr || !target->defined) {
      throw ParseError(alias.line, "an alias needs a declared function and a defined one");
    }
    if (target->body.size() > alias_budget_) throw ParseError(alias.line, "the module has too many aliases");
    alias_budget_ -= target->body.size();
    Function copy = *target;
    copy.name = alias.name;
    copy.linkage = declared->linkage;
    builder_.add(std::move(copy));
  }

  Lexer lexer_;
  ModuleBuilder builder_;
  std::vector<Alias> aliases_;
  size_t alias_budget_;  // Instructions that aliases may still copy. It keeps memory in proportion to the text.
};

}  // namespace

Module parse(std::string_view text) {
  if (text.size() > kMaxTextBytes) {
    throw ParseError(1, fmt::format("the text is larger than the limit of {} MiB", kMaxTextBytes >> 20));
  }
  return ModuleParser(text).parse();
}

}  // namespace warpwise::ptx
