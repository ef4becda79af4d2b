// A kernel or function: its signature, directives and body.
#pragma once

#include "ptx/lexer.hpp"
#include "ptx/module_builder.hpp"

namespace warpwise::ptx {

// Starts at `.entry` or `.func`, and adds the function to the module.
void parse_function(Lexer& lexer, ModuleBuilder& builder, Linkage linkage);

// Starts after `.file`, which may stand inside a function or outside.
void parse_file(Lexer& lexer, Module& module);

}  // namespace warpwise::ptx
