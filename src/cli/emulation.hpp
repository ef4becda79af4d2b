// Getting a program to run on the engine.
#pragma once

#include "cli/program.hpp"
#include "device/profile.hpp"

namespace warpwise::cli {

// What a source is compiled for, so that it runs the code that this card would: "sm_80".
std::string architecture_for(const device::Profile& profile);

// Makes the program, and whatever it starts, load our runtime and driver in place of NVIDIA's. Throws Error for an
// executable that would not.
void substitute_runtime(Program& program);

// Has gdb start the program, and show the stack when it stops. Throws Error.
void start_under_gdb(Invocation& invocation);

}  // namespace warpwise::cli
