#pragma once

#include "report/printers/html/markup.hpp"
#include "report/report.hpp"
#include "report/sources.hpp"

namespace warpwise::report::html {

// What `time` and `tune` measured: the tables of the terminal, with plots.
Markup show_timings(const Report& report, Sources& sources);

}  // namespace warpwise::report::html
