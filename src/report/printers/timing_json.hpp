// The parts of the JSON report that `time` and `tune` fill.
#pragma once

#include <iosfwd>

#include "report/printers/json.hpp"

namespace warpwise::report {

void add_measurements(const LaunchRecord& launch, Json& json);
void add_measurements(const Report& report, Json& json);

enum class TimeSource : uint8_t { kMeasured, kPredicted };

// The device and the launches' names and times from an earlier report. Throws std::runtime_error with the reason.
Report read_measurements(std::istream& json, TimeSource source = TimeSource::kMeasured);

}  // namespace warpwise::report
