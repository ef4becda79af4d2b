#pragma once

#include <string>

#include "report/report.hpp"

namespace warpwise::report {

// One row for each launch, and for a tuned launch one for each shape that was tried.
std::string to_csv(const Report& report);

}  // namespace warpwise::report
