// What to tell the user when nvcc fails. Most such programs were pasted from an old book or a forum.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.hpp"

namespace warpwise::cli {

// Names the replacement of anything that the compiler complained of and that CUDA has removed.
report::Failure explain_compile_error(const std::vector<std::string>& sources, std::string_view compiler_output);

bool lacks_main(std::string_view linker_output);

// Lists the kernels in the sources, and offers a driver that launches them.
report::Failure explain_missing_main(const std::vector<std::string>& sources);

}  // namespace warpwise::cli
