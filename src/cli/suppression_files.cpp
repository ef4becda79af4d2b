#include "cli/suppression_files.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/error.hpp"

namespace warpwise::cli {

std::vector<report::Suppression> read_suppressions(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  if (!std::filesystem::is_regular_file(path)) throw Error(fmt::format("{} is not a regular file", path));
  const std::string text = report::read_file(path);
  if (text.find('\0') != std::string::npos) throw Error(fmt::format("{} is not UTF-8 text", path), "save it as UTF-8");
  try {
    return report::parse_suppressions(text);
  } catch (const report::SuppressionError& error) {
    throw Error({.message = error.what(),
                 .location = report::Location{path, error.line},
                 .help = "a rule is a kind or *, then any of file=GLOB, line=N, kernel=GLOB and source=\"TEXT\""});
  }
}

size_t extend_baseline(const std::string& path, const report::Report& report, report::Severity least) {
  const auto cannot_write = [&] { return Error(fmt::format("cannot write {}: {}", path, std::strerror(errno))); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ab"), std::fclose);
  if (!file) throw cannot_write();
  flock(fileno(file.get()), LOCK_EX);

  auto rules = read_suppressions(path);
  const size_t known = rules.size();
  const std::string before = report::read_file(path);
  std::string text = before.empty()           ? "# Known findings, for `warpwise run --suppressions`.\n"
                     : before.ends_with('\n') ? ""
                                              : "\n";
  report::Sources sources;
  for (const report::Finding& finding : report.findings) {
    const report::Suppression rule = report::baseline_rule(finding, sources);
    if (finding.severity > least || std::ranges::find(rules, rule) != rules.end()) continue;
    text += report::to_line(rule) + "\n";
    rules.push_back(rule);
  }
  if (std::fputs(text.c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) throw cannot_write();
  return rules.size() - known;
}

}  // namespace warpwise::cli
