// Where a report goes, and the exit status that it stands for.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "report/report.hpp"

namespace warpwise::cli {

// Throws Error unless `path` is "-" or could be written. Changes nothing.
void check_writable(const std::string& path);

// Writes to standard output if `path` is "-". Throws Error.
void write_output(const std::string& path, const std::string& text);

// The files that a command was asked to write its report to.
class Outputs {
 public:
  using Printer = std::function<std::string(const report::Report&)>;

  // These add options to the command, which must not outlive this object.
  void offer(Command& command, const std::string& option, const std::string& format, Printer printer);
  void offer_json_and_html(Command& command);

  // Fails before the program has run, rather than after: a path that cannot be written, that is one of the program's
  // own files, or that two formats share. From then on a closed pipe does not end warpwise, which would lose the files.
  void check(const std::vector<std::string>& inputs) const;

  bool wants(const std::string& option) const;
  bool uses_stdout() const;  // The program's output must then go to standard error.

  // Writes all that it can, and then throws Error for the rest.
  void write(const report::Report& report) const;

 private:
  struct Request {
    std::string option, path;
    Printer printer;
  };
  std::vector<Request> requests_;
};

// 125 after a failure, else 1 for a finding at least as severe as `fail_on`, else 124 after a timeout, else the
// program's own.
int exit_status(const report::Report& report, std::optional<report::Severity> fail_on = report::Severity::kError);

}  // namespace warpwise::cli
