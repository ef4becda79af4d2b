# Parsing headers is most of the cost of most files, so each larger target parses its usual ones once. A compiler cache
# does better without: precompiled headers differ from one build folder to the next.
# A file with an optimisation level of its own must skip them, or GCC 12 may crash.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  return()
endif()

function(warpwise_precompile target)
  if(NOT TARGET ${target})
    return()
  endif()
  set(headers <algorithm> <functional> <map> <memory> <optional> <span> <string> <vector> ${ARGN})
  list(TRANSFORM headers REPLACE "^src/" "${PROJECT_SOURCE_DIR}/src/")
  list(TRANSFORM headers REPLACE ">$" "$<ANGLE-R>")
  list(TRANSFORM headers REPLACE "^.+$" "$<$<COMPILE_LANGUAGE:CXX>:\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

warpwise_precompile(warpwise_engine src/engine/grid.hpp src/engine/isa/opcodes.hpp)
warpwise_precompile(warpwise_checks <fmt/core.h> src/checks/check.hpp src/checks/fault_log.hpp)
warpwise_precompile(warpwise_host_checks <fmt/core.h> src/engine/events.hpp)
warpwise_precompile(warpwise_perf <fmt/core.h> src/perf/finished_launch.hpp)
warpwise_precompile(warpwise_cudart <fmt/core.h> src/runtime/call.hpp)
warpwise_precompile(warpwise_ptx <fmt/core.h> src/ptx/module.hpp)
foreach(target warpwise_cli warpwise_printers warpwise_html)
  warpwise_precompile(${target} <filesystem> <fmt/core.h> src/report/report.hpp)
endforeach()
warpwise_precompile(warpwise_tuning src/report/report.hpp)
