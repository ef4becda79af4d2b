// What `tune` has to say about each launch.
#pragma once

#include <string>
#include <vector>

#include "report/printers/timing_text.hpp"

namespace warpwise::report {

inline constexpr const char* kVerifiedForThisInput =
    "results were compared for the input of this run only; after a change, check the program with `warpwise run`";

// For a launch that has a tuning. The first is the conclusion.
std::vector<Statement> statements_on(const LaunchRecord& launch);

Table block_sizes_table(const Tuning& tuning);

std::string print_tunings(const Report& report, TerminalPrinter& printer);

}  // namespace warpwise::report
