#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/outputs.hpp"

namespace warpwise::cli {

Command cmake_command() {
  return {.name = "cmake",
          .summary = "Print the switch that makes a CMake project's tests run under warpwise",
          .examples = {"cmake -B checked \"$(warpwise cmake)\" && cmake --build checked && ctest --test-dir checked"},
          .run = [] {
            write_output("-",
                         "-DCMAKE_PROJECT_INCLUDE_BEFORE=" + private_library("cmake/switch.cmake").string() + "\n");
            return 0;
          }};
}

}  // namespace warpwise::cli
