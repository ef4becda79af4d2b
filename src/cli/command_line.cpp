// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "cli/error.hpp"

namespace warpwise::cli {
namespace {

// CLI11 cannot spell `-std=c++17` or `-O3`, so nvcc's flags are picked out before it sees the arguments.
constexpr std::array<std::string_view, 6> kLetterFlags = {"-D", "-U", "-I", "-l", "-L", "-O"};
constexpr std::array<std::string_view, 7> kWordFlags = {
    "-std", "--std", "-arch", "--gpu-architecture", "-rdc", "--relocatable-device-code", "-x"};
constexpr std::array<std::string_view, 9> kSwitches = {"-G",
                                                       "-g",
                                                       "-lineinfo",
                                                       "--use_fast_math",
                                                       "-use_fast_math",
                                                       "--extended-lambda",
                                                       "-extended-lambda",
                                                       "--expt-extended-lambda",
                                                       "--expt-relaxed-constexpr"};

bool is_among(const auto& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

bool takes_value(const Command& command, const std::string& name) {
  return std::ranges::any_of(command.options, [&](const Option& option) {
    return option.name == name && name.starts_with('-') && !option.value.empty();
  });
}

// Hands the command its nvcc flags and program arguments, and returns the rest.
std::vector<std::string> take_foreign_arguments(const Command& command, const std::vector<std::string>& arguments) {
  std::vector<std::string> rest;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    const auto value = [&] {
      if (next == arguments.end() || next->empty()) throw Error("`" + argument + "` needs a value");
      return *next++;
    };
    const bool for_nvcc = is_among(kSwitches, argument) || is_among(kLetterFlags, argument.substr(0, 2)) ||
                          is_among(kWordFlags, argument.substr(0, argument.find('=')));
    if (argument == "--" && command.take_program_argument) {
      while (next != arguments.end()) command.take_program_argument(*next++);
    } else if (takes_value(command, argument)) {
      rest.push_back(argument + "=" + value());  // Joined, because the value may itself look like a flag.
    } else if (!for_nvcc || !command.take_nvcc_flag) {
      rest.push_back(argument);
    } else if (is_among(kLetterFlags, argument)) {
      command.take_nvcc_flag(argument + value());
    } else {
      command.take_nvcc_flag(is_among(kWordFlags, argument) ? argument + "=" + value() : argument);
    }
  }
  return rest;
}

void take_value(const Option& option, const std::string& value) {
  try {
    option.take(value);
  } catch (Error& error) {
    if (option.name.starts_with('-')) error.failure.message = option.name + ": " + error.failure.message;
    throw;
  }
}

void declare(CLI::App& app, const Option& option) {
  const bool positional = !option.name.starts_with('-');
  if (!positional && option.value.empty()) {
    app.add_flag_callback(
        option.name, [&option] { option.take(""); }, option.help);
    return;
  }
  const auto take_all = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) take_value(option, value);
    return true;
  };
  CLI::Option* declared = app.add_option(option.name, CLI::callback_t(take_all), option.help);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->option_text(positional ? " " : option.value);
  if (positional) declared->expected(1, -1)->allow_extra_args();
}

std::string footer(const Command& command) {
  std::string text;
  if (command.take_nvcc_flag) text += std::string(kNvccFlagsHelp) + "\n";
  if (command.take_program_argument) text += "Arguments after -- go to the program.\n";
  text += text.empty() ? "Examples:" : "\nExamples:";
  for (const std::string& example : command.examples) text += "\n  " + example;
  return text;
}

void declare(CLI::App& app, const std::vector<Command>& commands) {
  app.set_version_flag("--version", "warpwise " WARPWISE_VERSION);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1);
  std::string examples = "Examples:";
  for (const Command& command : commands) {
    CLI::App* subcommand =
        app.add_subcommand(command.name, command.summary)->group("Commands")->footer(footer(command));
    for (const Option& option : command.options) declare(*subcommand, option);
    if (!command.examples.empty()) examples += "\n  " + command.examples.front();
  }
  app.footer(examples + "\n\n`warpwise COMMAND --help` lists a command's options.");
}

}  // namespace

const Command* parse_command_line(const std::vector<Command>& commands, const std::vector<std::string>& arguments) {
  CLI::App app(kTagline, "warpwise");
  declare(app, commands);

  const std::string name = arguments.empty() || arguments.front() == "help" ? "--help" : arguments.front();
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end() && !name.starts_with('-')) {
    throw Error("`" + name + "` is not a command", "to check a program: warpwise run " + name);
  }
  auto own = command == commands.end() ? std::vector{name} : take_foreign_arguments(*command, arguments);
  std::ranges::reverse(own);  // As CLI11 wants them.
  try {
    app.parse(own);
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    message.front() = static_cast<char>(std::tolower(message.front()));
    if (command == commands.end()) throw Error(message, "see `warpwise --help`");
    throw Error(message, "see `warpwise " + name + " --help`" +
                             (command->take_nvcc_flag ? "; a program's own arguments go after --" : ""));
  }
  if (command == commands.end()) throw Error("no command was given", "see `warpwise --help`");
  return &*command;
}

}  // namespace warpwise::cli
