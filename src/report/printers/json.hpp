// The report for programs to read. docs/reports.md promises these formats.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "report/report.hpp"

namespace warpwise::report {

inline constexpr int kJsonSchema = 1;

using Json = nlohmann::ordered_json;

Json shape_json(device::Dim3 shape);  // [x, y, z]

// A document as text. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& document);

std::string to_json(const Report& report);

}  // namespace warpwise::report
