#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpwise::cli {

// What a program is compiled to run on.
enum class Target {
  kEngine,  // The shared runtime, so that ours can stand in for it.
  kGpu,     // The static runtime, so that it runs as it is.
};

inline constexpr const char* kNewestArchitecture = "sm_90";  // Whose instructions the engine knows.

struct Build {
  std::vector<std::string> sources;  // Objects and libraries too.
  std::vector<std::string> nvcc_flags;
  Target target = Target::kEngine;
  std::string architecture = kNewestArchitecture;  // Unless the flags name one.
};

// Returns the program, from the cache if nothing has changed. The compiler's messages go to standard error.
// Throws Error.
std::filesystem::path compile(const Build& build);

// Whether nvcc takes a file with this name: a source, an object or a library.
bool is_compiler_input(const std::filesystem::path& file);

}  // namespace warpwise::cli
