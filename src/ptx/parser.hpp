// PTX text to a module.
#pragma once

#include <string_view>

#include "ptx/error.hpp"
#include "ptx/module.hpp"

namespace warpwise::ptx {

// Throws ParseError. Opcodes and modifiers are not judged here, so a module may hold instructions that nothing can
// run. Every index in the result is valid, and every kSymbol names one of the module's variables or functions.
Module parse(std::string_view text);

}  // namespace warpwise::ptx
