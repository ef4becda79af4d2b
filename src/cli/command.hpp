// A command as data. The parser, --help, the man page and the shell completion are all made from it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace warpwise::cli {

using TakeValue = std::function<void(const std::string&)>;

struct Option {
  std::string name;   // "--device", or "FILE" for the arguments that are not options.
  std::string value;  // What --help calls the value: "NAME". Empty for a flag.
  std::string help;
  TakeValue take;  // Called for each occurrence, in order. Throws Error for a bad value.
};

// `take` and `run` share the command's settings, usually through a shared_ptr.
struct Command {
  std::string name;
  std::string summary;  // One line, without a full stop.
  std::vector<Option> options;
  std::vector<std::string> examples;  // Whole command lines.
  TakeValue take_nvcc_flag;           // If set, the command accepts nvcc's usual flags: "-DN=8", "-arch=sm_80".
  TakeValue take_program_argument;    // If set, it accepts `-- ARGS`.
  std::function<int()> run;           // Returns the exit status, or throws Error.
};

// Each in the file of its name.
Command cmake_command();
Command devices_command();
Command explain_command();
Command manual_command();
Command plan_command();
Command run_command();
Command time_command();
Command tune_command();

std::vector<Command> all_commands();

}  // namespace warpwise::cli
