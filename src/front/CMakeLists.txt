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

# Empty libraries with the file names and symbol versions of NVIDIA's, which bring in the front that has the functions.
function(warpwise_stand_ins front)
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  foreach(file ${ARGN})
    string(MAKE_C_IDENTIFIER warpwise_${file} target)
    warpwise_front(${target} ${file} SOURCES ${CMAKE_CURRENT_BINARY_DIR}/empty.c USES ${front})
    target_link_options(${target} PRIVATE LINKER:--no-as-needed LINKER:--default-symver)
  endforeach()
endfunction()

foreach(front cudart driver static cublas cufft curand nvtx)
  add_subdirectory(${front})
endforeach()
add_subdirectory(python)
