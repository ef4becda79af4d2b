#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace warpwise::cli {

inline constexpr const char* kTagline = "Tells why a CUDA kernel is wrong or slow, with or without a GPU";

// The flags that a command with `take_nvcc_flag` passes on, for --help and the man page.
inline constexpr const char* kNvccFlagsHelp =
    "-D, -U, -I, -std, -l, -L, -O, -G, -arch, -rdc, --use_fast_math and --extended-lambda are passed to nvcc.";

// Hands the arguments to the options of the command that they name, and returns that command. Returns null after
// answering --help or --version. Throws Error.
const Command* parse_command_line(const std::vector<Command>& commands, const std::vector<std::string>& arguments);

}  // namespace warpwise::cli
