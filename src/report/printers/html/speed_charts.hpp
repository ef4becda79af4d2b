// The figures that show what limits one launch.
#pragma once

#include "report/launch.hpp"
#include "report/printers/html/markup.hpp"

namespace warpwise::report::html {

// Each is empty if the launch lacks what it shows.
Markup draw_unit_loads(const LaunchRecord& launch);
Markup draw_roofline(const LaunchRecord& launch);
Markup draw_cache_traffic(const LaunchRecord& launch);

}  // namespace warpwise::report::html
