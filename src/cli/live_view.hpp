// What a terminal shows while the program runs: how far it has come, and each error once it is found.
#pragma once

#include <chrono>

#include "cli/console.hpp"

namespace warpwise::cli {

// A short run shows nothing, since its report follows at once.
class LiveView {
 public:
  using Clock = std::chrono::steady_clock;

  explicit LiveView(bool suggests_sample) : suggests_sample_(suggests_sample) {}

  void add(report::Progress progress) { latest_ = std::move(progress); }
  void add(const report::LaunchRecord& launch);
  // Once for each mistake.
  void add(const report::Finding& finding);
  // After each batch of messages.
  void draw();
  // Before anything else is printed.
  void clear() { bar_.clear(); }

 private:
  const bool suggests_sample_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_;
  ProgressBar bar_;
  report::TerminalPrinter printer_{{.colour = stderr_has_colour(), .brief = true}};
  std::optional<report::Progress> latest_;
  std::string unshown_errors_;
  uint64_t launches_ = 0, errors_ = 0, warnings_ = 0;
};

}  // namespace warpwise::cli
