# The switch that `warpwise cmake` prints. It builds any CUDA project as `warpwise run` needs it, and runs every CTest
# test under warpwise. CMake reads this file just before each project() command.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/CudaWheels.cmake)

set(WARPWISE_OPTIONS "" CACHE STRING "Options for `warpwise run`, as a list")
set(WARPWISE_CUDA_ARCHITECTURE 90 CACHE STRING "The architecture that kernels are compiled for, in place of the project's")
set(CMAKE_CUDA_ARCHITECTURES ${WARPWISE_CUDA_ARCHITECTURE})  # The project may have said `native`, which needs a GPU.

function(_warpwise_adapt_target target)
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    get_target_property(libraries ${target} ${property})
    if(libraries MATCHES "cudart_static")
      string(REGEX REPLACE "libcudart_static\\.a" "libcudart.so" libraries "${libraries}")
      string(REGEX REPLACE "cudart_static(;|>|$)" "cudart\\1" libraries "${libraries}")
      set_property(TARGET ${target} PROPERTY ${property} "${libraries}")
    endif()
  endforeach()

  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
    set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_ARCHITECTURES ${WARPWISE_CUDA_ARCHITECTURE})
    # Not -lineinfo beside -G, where it draws a warning.
    get_target_property(options ${target} COMPILE_OPTIONS)
    string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
    if(NOT " ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}} ${options} " MATCHES "[ ;]-G[ ;]")
      set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
    endif()
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:C,CXX,CUDA>:-g>)
  endif()
endfunction()

function(_warpwise_adapt_directory directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    _warpwise_adapt_target(${target})
  endforeach()

  get_directory_property(scripts DIRECTORY ${directory} TEST_INCLUDE_FILES)
  set_property(DIRECTORY ${directory} PROPERTY TEST_INCLUDE_FILES ${CMAKE_BINARY_DIR}/warpwise/wrap_tests.cmake ${scripts})

  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    _warpwise_adapt_directory(${child})
  endforeach()
endfunction()

function(_warpwise_start)
  get_filename_component(prefix ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.. ABSOLUTE)
  warpwise_fall_back_on_wheels(${prefix})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wrap_tests.cmake.in ${CMAKE_BINARY_DIR}/warpwise/wrap_tests.cmake @ONLY)
  # At the very end, so that nothing the project sets can undo it.
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _warpwise_adapt_directory ${CMAKE_SOURCE_DIR})
endfunction()

_warpwise_start()
