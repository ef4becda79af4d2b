// The little that this library asks of the Python which has loaded it. All of it is in the stable ABI of Python 3.10,
// so one build serves every version.
#pragma once

#include "report/finding.hpp"

namespace warpwise::python {

bool holds_interpreter_lock();
// Lets other Python threads run. The result is for take_interpreter_lock.
void* release_interpreter_lock();
void take_interpreter_lock(void* thread);

// The calling thread's innermost line outside Python's library and the frameworks. It takes the interpreter's lock for
// that long, so the caller must not hold the core's unless it holds the interpreter's already. It runs no Python code.
report::HostSite current_line();

}  // namespace warpwise::python
