#pragma once

#include <string>

#include "report/report.hpp"

namespace warpwise::report {

// The findings in SARIF 2.1.0, for code scanning. Files under the current folder get paths relative to it.
std::string to_sarif(const Report& report);

}  // namespace warpwise::report
