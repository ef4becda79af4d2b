#include <exception>

#include "cli/command_line.hpp"
#include "cli/console.hpp"
#include "cli/error.hpp"

int main(int argc, char** argv) {
  using namespace warpwise;
  const auto fail = [](const report::Failure& failure) {
    cli::print_to_stderr(report::TerminalPrinter({.colour = cli::stderr_has_colour()}).print(failure));
    return cli::kCannotDoJob;
  };
  try {
    const auto commands = cli::all_commands();
    const cli::Command* command = cli::parse_command_line(commands, {argv + 1, argv + argc});
    return command ? command->run() : 0;
  } catch (const cli::Interrupted& interrupted) {
    return cli::kSignalled + interrupted.signal;
  } catch (const cli::Error& error) {
    return fail(error.failure);
  } catch (const std::exception& error) {
    return fail({.message = error.what()});
  }
}
