// warpwise's own threads among the program's.
#pragma once

#include <functional>

namespace warpwise::runtime {

// The thread runs until the process ends, and takes none of the program's signals.
void start_thread(std::function<void()> body);

// Those that are not warpwise's.
unsigned count_program_threads();

}  // namespace warpwise::runtime
