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

void ProgressBar::show(const report::Progress& progress) {
  if (!stderr_is_terminal()) return;
  constexpr size_t kCells = 20, kTitleBytes = 28;
  std::string line = report::printable(progress.title.substr(0, progress.total == 0 ? 2 * kTitleBytes : kTitleBytes));
  if (progress.total > 0) {
    const auto filled = static_cast<size_t>(kCells * std::min(1.0, 1.0 * progress.done / progress.total));
    line += fmt::format(" [{:<{}}] {}/{} {}", std::string(filled, '='), kCells, progress.done, progress.total,
                        progress.unit);
  }
  // The cursor goes back to the margin, so that whatever the program prints starts there.
  print_to_stderr("\033[K" + line + "\r");
  shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false)) print_to_stderr("\033[K");
}

}  // namespace warpwise::cli
