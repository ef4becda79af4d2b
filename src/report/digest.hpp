// A short name for some bytes.
#pragma once

#include <string>
#include <string_view>

namespace warpwise::report {

inline constexpr size_t kDigestLength = 16;

// Hexadecimal digits, the same in every build.
std::string digest(std::string_view bytes);

}  // namespace warpwise::report
