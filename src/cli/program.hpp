// The user's program, as `run`, `time` and `tune` all take it: `FILE.cu... | BINARY [-- ARGS]`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/compile.hpp"
#include "cli/process.hpp"

namespace warpwise::cli {

struct ProgramOptions {
  std::vector<std::string> inputs;  // Sources, or one executable.
  std::vector<std::string> nvcc_flags;
  std::vector<std::string> arguments;
  std::optional<double> timeout_seconds;
};

// Adds FILE, nvcc's flags, --nvcc, --timeout and `-- ARGS`. `options` must live as long as the command.
void add_program_options(Command& command, ProgramOptions& options);

struct Program {
  Invocation invocation;
  std::vector<std::string> sources;  // Empty if the user gave an executable.
};

// Checks the inputs and compiles them if they are sources. Throws Error.
Program prepare_program(const ProgramOptions& options, Target target, const std::string& architecture = "sm_90");

}  // namespace warpwise::cli
