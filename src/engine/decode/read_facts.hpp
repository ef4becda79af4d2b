// Turns the text of an instruction into its Facts.
#pragma once

#include "engine/code/facts.hpp"

namespace warpwise::engine {

void read_facts(const ptx::Instruction& instruction, Operation operation, Facts& facts);

}  // namespace warpwise::engine
