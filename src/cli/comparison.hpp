// --compare and --fail-slower, for `time` on measured times and for `run` on predicted ones.
#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "report/printers/timing_json.hpp"

namespace warpwise::cli {

class Comparison {
 public:
  explicit Comparison(report::TimeSource source) : source_(source) {}

  // The command must not outlive this object.
  void add_options(Command& command);
  void check() const;  // Throws Error if the options do not go together.

  // Adds the changes since the earlier run, if one was named and this one is complete.
  void apply(report::Report& report) const;
  bool fails(const report::Report& report) const;

 private:
  report::TimeSource source_;
  std::optional<report::Report> earlier_;
  std::optional<double> allowed_slowdown_;
};

}  // namespace warpwise::cli
