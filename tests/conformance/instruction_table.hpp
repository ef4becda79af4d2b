// The page docs/instructions.md, made from the engine's opcodes and the recorded forms.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "form.hpp"

namespace warpwise::conformance {

// The engine's opcodes that none of these forms uses. Those for textures need objects that only the runtime can make,
// and are tested with it.
std::vector<std::string> opcodes_without_forms(std::span<const Form> forms);

std::string instruction_table(std::span<const Form> forms);

}  // namespace warpwise::conformance
