#include "cli/command.hpp"

namespace warpwise::cli {

// In the order that --help lists them.
std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(run_command());
  commands.push_back(plan_command());
  commands.push_back(devices_command());
  commands.push_back(time_command());
  commands.push_back(tune_command());

  commands.push_back(explain_command());
  commands.push_back(cmake_command());
  commands.push_back(manual_command());
  return commands;
}

}  // namespace warpwise::cli
