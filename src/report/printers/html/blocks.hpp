// Pieces that several parts of the page use.
#pragma once

#include <string>
#include <vector>

#include "report/printers/html/markup.hpp"
#include "report/sources.hpp"

namespace warpwise::report::html {

// Rows of equal length, the headings first. A column that no other row fills is left out.
Markup show_table(const std::vector<std::vector<std::string>>& rows);

// The line, with `context` lines on either side.
Markup show_source(const Location& location, uint32_t context, Sources& sources);

}  // namespace warpwise::report::html
