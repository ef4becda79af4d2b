// warpwise's own threads among the program's.
#pragma once

#include <functional>
#include <thread>

namespace warpwise::core {

// The thread takes none of the program's signals.
std::thread start_thread(std::function<void()> body);

// Those that are not warpwise's.
unsigned count_program_threads();

}  // namespace warpwise::core
