#include "cli/outputs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <set>

#include "cli/compile.hpp"
#include "cli/error.hpp"
#include "report/printers/html.hpp"
#include "report/printers/json.hpp"

namespace warpwise::cli {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const std::string& path, int reason) {
  return Error(fmt::format("cannot write {}: {}", path == "-" ? "to standard output" : path, std::strerror(reason)));
}

}  // namespace

void check_writable(const std::string& path) {
  if (path == "-") return;
  std::error_code error;
  if (fs::is_directory(path, error)) throw cannot_write(path, EISDIR);
  const fs::path subject = fs::exists(path, error) ? fs::path(path) : fs::path(path).parent_path() / ".";
  if (access(subject.c_str(), W_OK) != 0) throw cannot_write(path, errno);
}

void write_output(const std::string& path, const std::string& text) {
  std::FILE* file = path == "-" ? stdout : std::fopen(path.c_str(), "wb");
  if (!file) throw cannot_write(path, errno);
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if ((file == stdout ? std::fflush(file) : std::fclose(file)) != 0 || !written) throw cannot_write(path, errno);
}

void Outputs::offer(Command& command, const std::string& option, const std::string& format, Printer printer) {
  command.options.push_back({option, "FILE", fmt::format("Also write the report as {}; - is standard output", format),
                             [this, option, printer = std::move(printer)](const std::string& path) {
                               requests_.push_back({option, path, printer});
                             }});
}

void Outputs::offer_json_and_html(Command& command) {
  offer(command, "--json", "JSON", report::to_json);
  offer(command, "--html", "one HTML page", report::to_html);
}

void Outputs::check(const std::vector<std::string>& inputs) const {
  // Unlike SIG_IGN, a handler is not passed on to the program.
  if (!requests_.empty() && std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
  std::set<fs::path> paths;
  for (const auto& [option, path, printer] : requests_) {
    std::error_code error;
    const auto is_this = [&, &path = path](const std::string& input) { return fs::equivalent(input, path, error); };
    if (is_compiler_input(path) || std::ranges::any_of(inputs, is_this)) {
      throw Error(fmt::format("{} would overwrite {}", option, path),
                  fmt::format("name a file for the report after {}", option));
    }
    if (!paths.insert(fs::absolute(path).lexically_normal()).second) {
      throw Error(fmt::format("two reports cannot both go to {}", path == "-" ? "standard output" : path));
    }
    check_writable(path);
  }
}

bool Outputs::wants(const std::string& option) const {
  return std::ranges::count(requests_, option, &Request::option) > 0;
}

bool Outputs::uses_stdout() const { return std::ranges::count(requests_, "-", &Request::path) > 0; }

void Outputs::write(const report::Report& report) const {
  std::string failures;
  for (const Request& request : requests_) {
    try {
      write_output(request.path, request.printer(report));
    } catch (const Error& error) {
      failures += (failures.empty() ? "" : "; ") + error.failure.message;
    }
  }
  if (!failures.empty()) throw Error(failures);
}

int exit_status(const report::Report& report, std::optional<report::Severity> fail_on) {
  if (!report.failures.empty()) return kCannotDoJob;
  const auto fails = [&](const report::Finding& finding) {
    return fail_on && finding.severity <= *fail_on && !finding.unconfirmed;
  };
  if (std::ranges::any_of(report.findings, fails)) return kFoundError;
  return report.timed_out ? kTimedOut : report.sampled && !report.interrupted ? 0 : report.program_status;
}

}  // namespace warpwise::cli
