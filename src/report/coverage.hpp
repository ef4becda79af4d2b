// What a run left out, or could have left out to be faster, as remarks for the end of its report.
#pragma once

#include "report/messages.hpp"

namespace warpwise::report {

void remark_on_coverage(Report& report, const Settings& settings);

}  // namespace warpwise::report
