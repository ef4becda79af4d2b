// Declarations of variables, parameters and registers, with their initialisers.
#pragma once

#include <optional>
#include <string_view>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace warpwise::ptx {

// What the names of one declaration share: `.global .align 16 .v4 .f32`.
struct Specifiers {
  bool is_register = false;
  uint32_t components = 1;
  Variable variable;  // Without name, size and initialiser.
};

// Consumes `.visible`, `.extern`, `.weak` or `.common`, if one is next.
Linkage parse_linkage(Lexer& lexer);

bool at_declaration(const Lexer& lexer);
Specifiers parse_specifiers(Lexer& lexer);

// Reads the dimensions and the initialiser that follow a variable's name. `budget_bytes` is how much more the module's
// initialisers may hold, and is reduced.
Variable parse_variable(Lexer& lexer, const Specifiers& specifiers, std::string_view name, size_t& budget_bytes);

// Consumes the parentheses after `.attribute`, and says whether `.managed` was in them.
bool parse_attributes(Lexer& lexer);

}  // namespace warpwise::ptx
