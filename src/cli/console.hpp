// Standard error, which warpwise shares with the program.
#pragma once

#include <string_view>

#include "report/messages.hpp"
#include "report/printers/terminal.hpp"

namespace warpwise::cli {

bool stderr_is_terminal();
bool stderr_has_colour();  // Honours NO_COLOR.

void print_to_stderr(std::string_view text);

// One line that is drawn over and over on a terminal. Elsewhere it prints nothing.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // There is no bar when the total is 0.
  void show(const report::Progress& progress, std::string_view outlook = {});
  void clear();

 private:
  bool shown_ = false;
};

}  // namespace warpwise::cli
