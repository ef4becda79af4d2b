# The libraries that take the place of NVIDIA's in a program that `warpwise run` starts.
add_custom_target(warpwise_fronts)

# All fronts of a program must share one process, so what holds it goes into the core's library.
target_sources(warpwise_core PRIVATE common/dispatch.cpp common/interpreter.cpp)

# warpwise_front takes the arguments of warpwise_private_library.
function(warpwise_front target)
  warpwise_private_library(${target} ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  add_dependencies(warpwise_fronts ${target})
endfunction()

foreach(front cudart driver static)
  add_subdirectory(${front})
endforeach()
add_subdirectory(python)
