# With WARPWISE_FUZZ each target is a libFuzzer program, and building `fuzz` runs them all. In any other build it is a
# test that replays its folder of inputs, which is where the input of each crash goes.

set(WARPWISE_FUZZ_SECONDS 600 CACHE STRING "How long each fuzzer runs")
if(WARPWISE_FUZZ)
  add_custom_target(fuzz)
else()
  add_library(fuzz_replay OBJECT replay.cpp)
  warpwise_settings(fuzz_replay -O0)
endif()

function(warpwise_fuzzer name library inputs)
  get_filename_component(inputs ${inputs} ABSOLUTE)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  warpwise_settings(${name}_fuzzer -O0)
  set_target_properties(${name}_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_fuzzer PRIVATE ${library})
  if(WARPWISE_FUZZ)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
    add_custom_target(fuzz_${name} COMMAND ${name}_fuzzer -max_total_time=${WARPWISE_FUZZ_SECONDS} -timeout=10
                                           -verbosity=0 -print_final_stats=1 -artifact_prefix=${name}- ${name} ${inputs})
    add_dependencies(fuzz fuzz_${name})
  else()
    target_link_libraries(${name}_fuzzer PRIVATE fuzz_replay)
    add_test(NAME fuzz/${name} COMMAND ${name}_fuzzer ${inputs})
  endif()
endfunction()

warpwise_fuzzer(fatbin warpwise_ptx ../ptx/data)
warpwise_fuzzer(ptx warpwise_ptx ../ptx/data)
warpwise_fuzzer(shape warpwise_cli shapes)
warpwise_fuzzer(suppressions warpwise_collector suppressions)
