# Libraries that take the place of NVIDIA's in a program that `warpwise run` starts.
function(warpwise_stand_in target name version)
  cmake_parse_arguments(ARG "" "VERSIONS" "SOURCES;USES" ${ARGN})
  add_library(${target} SHARED ${ARG_SOURCES})
  warpwise_settings(${target} -O1)
  target_link_libraries(${target} PRIVATE ${ARG_USES})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwise
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
  if(ARG_VERSIONS)
    target_link_options(${target} PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/${ARG_VERSIONS})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${ARG_VERSIONS})
  endif()
endfunction()

add_subdirectory(${PROJECT_SOURCE_DIR}/src/checks/host ${PROJECT_BINARY_DIR}/src/checks/host)

warpwise_stand_in(warpwise_cudart cudart 13 VERSIONS libcudart.map
  SOURCES call.cpp capture.cpp context.cpp driver_refusal.cpp graph.cpp heap.cpp launch.cpp modules.cpp reporter.cpp
          scheduler.cpp streams.cpp system_calls.cpp threads.cpp transfer.cpp
          api/arrays.cpp api/copies.cpp api/cuda12.cpp api/device.cpp api/errors.cpp api/graph_nodes.cpp api/graphs.cpp
          api/launches.cpp api/memory.cpp api/per_thread.cpp api/pools.cpp api/properties.cpp api/refused.cpp
          api/registration.cpp api/streams.cpp api/textures.cpp
  USES warpwise_host_checks warpwise_checks warpwise_perf warpwise_engine warpwise_ptx ${CMAKE_DL_LIBS})
target_include_directories(warpwise_cudart SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# The API is C's, where any int may be passed for an enum, and it has to answer those with an error.
target_compile_options(warpwise_cudart PRIVATE $<$<BOOL:${WARPWISE_SANITIZE}>:-fno-sanitize=enum>)

# It has its own copy of the system calls, because only the libraries that a program names itself come before libc.
warpwise_stand_in(warpwise_cudart12 cudart 12 VERSIONS cuda12.map SOURCES system_calls.cpp USES warpwise_cudart)

find_file(WARPWISE_DRIVER_HEADER cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${WARPWISE_DRIVER_HEADER} driver_lines REGEX "(^|CUDAAPI +|#define +)cu[A-Z]")
string(REGEX MATCHALL "cu[A-Z][A-Za-z0-9]*(_v[0-9])?" driver_functions "${driver_lines}")
list(TRANSFORM driver_functions REPLACE ".+" "REFUSE(\\0)")
list(REMOVE_DUPLICATES driver_functions)
list(JOIN driver_functions "\n" driver_functions)
configure_file(driver.c.in driver.c @ONLY)
warpwise_stand_in(warpwise_driver cuda 1 SOURCES ${CMAKE_CURRENT_BINARY_DIR}/driver.c USES warpwise_cudart)

add_custom_target(warpwise_runtime DEPENDS warpwise_cudart warpwise_cudart12 warpwise_driver)

# These declare functions of the C library and of CUDA in their own way.
set_source_files_properties(system_calls.cpp api/refused.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
