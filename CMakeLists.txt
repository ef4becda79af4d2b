cmake_minimum_required(VERSION 3.25)
project(warpwise VERSION 0.1.0 LANGUAGES C CXX)

option(WARPWISE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WARPWISE_BENCHMARKS "Build the benchmarks" OFF)
option(WARPWISE_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Targets.cmake)
find_package(CUDAToolkit REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

# In layer order: a folder may use only those before it.
foreach(folder device report ptx engine checks perf runtime gpu cli kernels)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${folder}/CMakeLists.txt)
    add_subdirectory(src/${folder})
  endif()
endforeach()

if(WARPWISE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WARPWISE_BENCHMARKS)
  warpwise_add_subdirectories(bench)
endif()
