# The library that the driver loads into the user's program.

# NVIDIA's wheels have no libcupti.so without a version.
set(cupti_folders ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/lib64)
find_library(CUPTI_LIBRARY NAMES cupti libcupti.so.${CUDAToolkit_VERSION_MAJOR} HINTS ${cupti_folders})
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
if(NOT CUPTI_LIBRARY OR NOT CUPTI_INCLUDE_DIR)
  message(WARNING "The CUDA toolkit has no CUPTI, so `warpwise time` and `warpwise tune` will not work.")
  return()
endif()

# Code for the first of each generation runs on the rest of it, and the newest generation's PTX on those to come.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${fatbin}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -fatbin -arch=all-major --expt-relaxed-constexpr
          -I${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fatbin}
  DEPENDS kernels.cu ../replay/passes.hpp
  VERBATIM)
set_source_files_properties(workbench.cpp PROPERTIES
  OBJECT_DEPENDS ${fatbin} COMPILE_DEFINITIONS WARPWISE_KERNELS_FATBIN="${fatbin}")

add_library(warpwise_inject MODULE
  activity.cpp
  allocation_log.cpp
  entry.cpp
  launch_call.cpp
  launch_stopper.cpp
  launch_timer.cpp
  paused_call.cpp
  workbench.cpp)
warpwise_settings(warpwise_inject -O1)
target_include_directories(warpwise_inject SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
target_link_libraries(warpwise_inject PRIVATE warpwise_gpu warpwise_host_site warpwise_tuning ${CUPTI_LIBRARY})
target_link_options(warpwise_inject PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

# Where CUPTI was, then where NVIDIA's installers put it on another machine.
get_filename_component(cupti_folder ${CUPTI_LIBRARY} DIRECTORY)
set_target_properties(warpwise_inject PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwise
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "${cupti_folder};/usr/local/cuda/lib64;/usr/local/cuda/extras/CUPTI/lib64")
