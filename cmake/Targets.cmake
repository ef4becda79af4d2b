# Compiler settings, and the functions that declare this project's libraries and tests.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "How many files are compiled as one; 0 for a whole library")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Paths are made relative and precompiled headers are allowed, so that several checkouts share one cache.
find_program(WARPWISE_CCACHE ccache)
if(WARPWISE_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  foreach(language C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${WARPWISE_CCACHE})
  endforeach()
endif()

# Our warnings, include root and optimisation level. Only code that runs per instruction or per access needs -O3. The rest
# compiles much faster at -O1, and with several files as one, since parsing headers is most of the cost of most files.
function(warpwise_settings target optimisation)
  if(NOT optimisation STREQUAL -O3)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wno-missing-field-initializers>
    $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${WARPWISE_WERROR}>>:-Werror>
    $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<NOT:$<CONFIG:Debug>>>:${optimisation}>)
endfunction()

# warpwise_library(NAME [HOT HEADERS ...] SOURCES ... USES ...) declares the static library warpwise_NAME.
function(warpwise_library name)
  cmake_parse_arguments(ARG "HOT" "" "HEADERS;SOURCES;USES" ${ARGN})
  add_library(warpwise_${name} STATIC ${ARG_SOURCES})
  if(ARG_HOT)
    warpwise_settings(warpwise_${name} -O3)
    # The compiler inlines less in a larger unit, so these stay apart and share their parsed headers instead.
    target_precompile_headers(warpwise_${name} PRIVATE <algorithm> <functional> <map> <memory> <span> <string> <vector>
                                                       ${ARG_HEADERS})
  else()
    warpwise_settings(warpwise_${name} -O1)
  endif()
  target_link_libraries(warpwise_${name} PUBLIC ${ARG_USES})
endfunction()

# warpwise_test(NAME SOURCES ... USES ...) declares the GoogleTest program NAME_test and its CTest entry.
function(warpwise_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  warpwise_settings(${name}_test -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main ${ARG_USES})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

# Adds every folder under `parent` that has a CMakeLists.txt.
function(warpwise_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Sets `result` to the targets of a folder and of those below it.
function(warpwise_list_targets result folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    warpwise_list_targets(below ${child})
    list(APPEND targets ${below})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()
