// The man page and the shells' completion scripts, made from the commands themselves.
#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/command_line.hpp"
#include "cli/error.hpp"
#include "cli/outputs.hpp"
#include "device/profile.hpp"
#include "report/finding.hpp"

namespace warpwise::cli {
namespace {

using Commands = std::vector<Command>;

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // So that a line may start with a full stop or a quote.
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped;
}

constexpr std::string_view kManPageEnd = R"(.SH EXIT STATUS
125 if warpwise could not do its job, else 1 if it found an error, else 124 after \-\-timeout,
else the program's own (128 + N after signal N).
.SH ENVIRONMENT
.TP
.B WARPWISE_NVCC
The compiler to use, in place of the nvcc on PATH.
.TP
.B WARPWISE_CACHE
The folder for compiled programs, in place of ~/.cache/warpwise.
.TP
.B NO_COLOR
Turns colour off.
)";

std::string man_page(const Commands& commands) {
  std::string text = fmt::format(
      ".TH WARPWISE 1 \"\" \"warpwise {}\"\n.SH NAME\nwarpwise \\- {}\n.SH SYNOPSIS\n.B warpwise\nCOMMAND "
      "[OPTIONS]\n.SH COMMANDS\n",
      WARPWISE_VERSION, kTagline);
  for (const Command& command : commands) {
    text += fmt::format(".SS warpwise {}\n{}.\n", command.name, roff(command.summary));
    if (command.take_nvcc_flag) text += roff(kNvccFlagsHelp) + "\n";
    if (command.take_program_argument) text += roff("Arguments after -- go to the program.\n");
    for (const Option& option : command.options) {
      text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(option.name),
                          option.name.starts_with('-') ? option.value : "", roff(option.help));
    }
    text += ".PP\n.EX\n";
    for (const std::string& example : command.examples) text += roff(example) + "\n";
    text += ".EE\n";
  }
  return text.append(kManPageEnd);
}

// The words that may follow a command.
std::string option_words(const Command& command) {
  std::string words = "--help";
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) words += " " + option.name;
  }
  return words;
}

// Each word that is followed by one of a fixed set of values, and those values.
std::vector<std::pair<std::string, std::string>> value_words() {
  std::string kinds, devices;
  for (size_t i = 0; i < report::kKindCount; ++i) kinds.append(name(static_cast<report::Kind>(i))).append(" ");
  for (const device::Profile& profile : device::profiles()) devices.append(profile.name).append(" ");
  return {{"explain", kinds},
          {"--checks", kinds + "all none"},
          {"--device", devices},
          {"--fail-on", "error warning note never"},
          {"manual", "man bash zsh fish"}};
}

std::string bash_completion(const Commands& commands) {
  std::string names, by_command, by_previous;
  for (const Command& command : commands) {
    names += command.name + " ";
    by_command += fmt::format("    {}) words='{}' ;;\n", command.name, option_words(command));
  }
  for (const auto& [previous, values] : value_words())
    by_previous += fmt::format("    {}) words='{}' ;;\n", previous, values);
  return fmt::format(R"(_warpwise() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  [[ $current == -* ]] && case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _warpwise warpwise
)",
                     by_command, by_previous, names);
}

std::string fish_completion(const Commands& commands) {
  std::string text;
  const auto offer = [&](const std::string& condition, const std::string& words) {
    text += fmt::format("complete -c warpwise -n '{}' -a '{}'\n", condition, words);
  };
  for (const Command& command : commands) {
    offer("__fish_use_subcommand", command.name);
    offer("__fish_seen_subcommand_from " + command.name, option_words(command));
  }
  for (const auto& [previous, values] : value_words()) offer("contains -- (commandline -opc)[-1] " + previous, values);
  return text;
}

std::string manual(const std::string& format) {
  const Commands commands = all_commands();
  if (format == "man") return man_page(commands);
  if (format == "bash") return bash_completion(commands);
  if (format == "zsh") return "autoload -U +X bashcompinit && bashcompinit\n" + bash_completion(commands);
  if (format == "fish") return fish_completion(commands);
  throw Error(fmt::format("`{}` is not one of man, bash, zsh and fish", format));
}

}  // namespace

Command manual_command() {
  const auto format = std::make_shared<std::string>("man");
  return {.name = "manual",
          .summary = "Print the man page, or a shell's completion script",
          .options = {{"FORMAT", "FORMAT", "man (the default), bash, zsh or fish",
                       [format](const std::string& value) { *format = value; }}},
          .examples = {"warpwise manual | man -l -", "source <(warpwise manual bash)"},
          .run = [format] {
            write_output("-", manual(*format));
            return 0;
          }};
}

}  // namespace warpwise::cli
