// The values of options. Each parser throws an Error that quotes the text and says what was expected.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/finding.hpp"
#include "report/messages.hpp"

namespace warpwise::cli {

std::vector<std::string> split(std::string_view text, char separator);

uint64_t parse_count(std::string_view text, uint64_t least, uint64_t most);
double parse_positive(std::string_view text);

// "N", "WxH" or "WxHxD". Extents that are left out are 1.
std::array<uint64_t, 3> parse_extents(std::string_view text, uint64_t least, uint64_t most);

report::Kind parse_kind(std::string_view text);

// "race,nan", "none", "all", or "all,-leak" to leave kinds out.
report::KindSet parse_checks(std::string_view text);

// "[KERNEL@]BLOCK/THREAD", each position being "X", "X,Y" or "X,Y,Z".
report::TracedThread parse_traced_thread(std::string_view text);

}  // namespace warpwise::cli
