#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"
#include "report/suppressions.hpp"

namespace warpwise::cli {

// Throws an Error that names the file and the line.
std::vector<report::Suppression> read_suppressions(const std::string& path);

// Appends a rule for each finding at least as severe as `least` that the file lacks, and returns how many. Runs in
// parallel may share the file.
size_t extend_baseline(const std::string& path, const report::Report& report, report::Severity least);

}  // namespace warpwise::cli
