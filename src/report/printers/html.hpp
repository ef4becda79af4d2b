// The report as one page that needs no other file, no network and no script.
#pragma once

#include <string>

#include "report/report.hpp"

namespace warpwise::report {

std::string to_html(const Report& report);

}  // namespace warpwise::report
