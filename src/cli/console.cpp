#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "report/text.hpp"

namespace warpwise::cli {

bool stderr_is_terminal() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(terminal && std::string_view(terminal) == "dumb");
}

bool stderr_has_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return stderr_is_terminal() && !(no_colour && *no_colour);
}

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void ProgressBar::show(const report::Progress& progress, std::string_view outlook) {
  if (!stderr_is_terminal()) return;
  constexpr size_t kCells = 10, kTitleBytes = 24;
  std::string line =
      report::printable(progress.title.substr(0, progress.done + progress.total == 0 ? 2 * kTitleBytes : kTitleBytes));
  if (progress.total > 0) {
    const double share = std::min(1.0, 1.0 * progress.done / progress.total);
    line += fmt::format(" [{:<{}}] {:.0f}% of {} {}", std::string(kCells * share, '='), kCells, 100 * share,
                        progress.total, progress.unit);
  } else if (progress.done > 0) {
    line += fmt::format(", {} {} so far", progress.done, progress.unit);
  }
  if (!outlook.empty()) line += fmt::format(", {}", outlook);
  // The cursor goes back to the margin, so that whatever the program prints starts there. A long line is cut, since
  // one that wrapped could not be drawn over.
  print_to_stderr("\033[K\033[?7l" + line + "\033[?7h\r");
  shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false)) print_to_stderr("\033[K");
}

}  // namespace warpwise::cli
