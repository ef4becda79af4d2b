// Users' text on its way into a report.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "device/shape.hpp"

namespace warpwise::report {

// `text` with every byte that is not UTF-8 replaced by U+FFFD.
std::string valid_utf8(std::string_view text);

// Valid UTF-8 with a space for each control character but the line feed, so that it cannot steer a terminal.
std::string printable(std::string_view text);

std::string_view trimmed(std::string_view text);

std::string counted(uint64_t count, std::string_view noun);  // "1 error", "2 errors", "2 launches"
std::string format_shape(device::Dim3 shape);                // "256", "16x16", "8x8x4"
std::string format_duration(double nanoseconds);             // "2.40 µs"

// At most so many bytes, ending in "..." if it was cut.
inline std::string shortened(const std::string& text, size_t bytes) {
  return text.size() > bytes ? text.substr(0, bytes - 3) + "..." : text;
}

}  // namespace warpwise::report
