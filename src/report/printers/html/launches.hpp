#pragma once

#include "report/printers/html/markup.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"

namespace warpwise::report::html {

// The table of launches, and for each distinct one its source with the cost of each line, and its charts.
Markup show_launches(const Report& report, Sources& sources);

}  // namespace warpwise::report::html
