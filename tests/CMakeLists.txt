find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
include(programs/Bundle.cmake)

# Tests share one compile cache, so a program is compiled once however many of them run it.
set(WARPWISE_TEST_ENVIRONMENT WARPWISE_CACHE=${PROJECT_BINARY_DIR}/cache WARPWISE_NVCC=${CUDAToolkit_NVCC_EXECUTABLE}
                              PYTHONDONTWRITEBYTECODE=1)
if(WARPWISE_SANITIZE)
  list(APPEND WARPWISE_TEST_ENVIRONMENT WARPWISE_SANITIZED=1)
endif()

# warpwise_program_test(FILE.cu [NAME name] [OPTIONS ...] [ARGUMENTS ...] [ENVIRONMENT ...] [BUNDLE file]
# [ONE_ALARM] [REPEATABLE]) runs a program under `warpwise run OPTIONS -- ARGUMENTS` and checks it against its marks, as
# docs/contributing.md describes.
function(warpwise_program_test source)
  cmake_parse_arguments(ARG "ONE_ALARM;REPEATABLE" "NAME;BUNDLE" "OPTIONS;ARGUMENTS;ENVIRONMENT" ${ARGN})
  get_filename_component(source ${source} ABSOLUTE)
  if(NOT ARG_NAME)
    file(RELATIVE_PATH ARG_NAME ${PROJECT_SOURCE_DIR}/tests ${source})
    string(REGEX REPLACE "^[./]+|\\.cu$" "" ARG_NAME ${ARG_NAME})
  endif()
  set(compile_options ${ARG_OPTIONS})
  list(FILTER compile_options INCLUDE REGEX "^-[DG]")
  list(TRANSFORM ARG_OPTIONS PREPEND --option=)
  list(TRANSFORM ARG_ARGUMENTS PREPEND --argument=)
  add_test(NAME ${ARG_NAME} WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
           COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/programs/check_program.py $<TARGET_FILE:warpwise>
                   ${source} ${ARG_OPTIONS} ${ARG_ARGUMENTS} $<$<BOOL:${ARG_BUNDLE}>:--bundle=${ARG_BUNDLE}>
                   $<$<BOOL:${ARG_ONE_ALARM}>:--most-alarms=1> $<$<BOOL:${ARG_REPEATABLE}>:--repeatable>
           COMMAND_EXPAND_LISTS)
  set(environment ${WARPWISE_TEST_ENVIRONMENT} ${ARG_ENVIRONMENT})
  set_tests_properties(${ARG_NAME} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  if(ARG_BUNDLE)
    warpwise_require_bundle(${ARG_NAME} ${ARG_BUNDLE} "${compile_options}")
    file(STRINGS ${source} twin_marks REGEX "// (fault|fixed [a-z]+): ")
    if(twin_marks AND NOT ARG_REPEATABLE)
      list(APPEND compile_options -DFIXED)
      warpwise_require_bundle(${ARG_NAME} ${ARG_BUNDLE} "${compile_options}")
    endif()
  endif()
endfunction()

# warpwise_python_test(test_NAME.py) runs a file of unittest cases. They find the build through WARPWISE_BUILD.
function(warpwise_python_test file)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  string(REGEX REPLACE "test_|\\.py$" "" name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -m unittest ${file} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment ${WARPWISE_TEST_ENVIRONMENT} WARPWISE_BUILD=${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

warpwise_add_subdirectories(tests)
