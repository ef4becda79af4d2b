// Getting a program to run on the engine.
#pragma once

#include "cli/program.hpp"

namespace warpwise::cli {

inline constexpr const char* kRebuildAdvice =
    "build with `nvcc -cudart shared -g -lineinfo`, or use warpwise's CMake switch";

// Makes the program, and whatever it starts, load our runtime in place of NVIDIA's. Throws Error for an executable
// that would not.
void substitute_runtime(Program& program);

// Has gdb start the program, and show the stack when it stops. Throws Error.
void start_under_gdb(Invocation& invocation);

}  // namespace warpwise::cli
