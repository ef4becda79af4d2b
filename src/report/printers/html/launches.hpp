#pragma once

#include "report/printers/html/markup.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"

namespace warpwise::report::html {

Markup show_launches(const Report& report);

// For each row of that table, what limits it and its source with the cost of each line.
Markup show_kernels(const Report& report, Sources& sources);

}  // namespace warpwise::report::html
