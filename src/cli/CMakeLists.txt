find_package(CLI11 REQUIRED)

warpwise_library(cli
  SOURCES
    cmake_command.cpp
    command_line.cpp
    commands.cpp
    comparison.cpp
    compile.cpp
    compile_advice.cpp
    compile_cache.cpp
    console.cpp
    devices_command.cpp
    driver_sketch.cpp
    emulation.cpp
    execute.cpp
    explain_command.cpp
    hidden_lines.cpp
    installation.cpp
    live_view.cpp
    manual_command.cpp
    measurement.cpp
    outputs.cpp
    plan_command.cpp
    process.cpp
    program.cpp
    repeated_input.cpp
    run_command.cpp
    suppression_files.cpp
    sweep.cpp
    time_command.cpp
    tune_command.cpp
    values.cpp
  USES
    CLI11::CLI11
    warpwise_device
    warpwise_gpu
    warpwise_html
    warpwise_printers
    warpwise_ptx
    warpwise_tuning)
target_compile_definitions(warpwise_cli PRIVATE WARPWISE_VERSION="${PROJECT_VERSION}" ${WARPWISE_SANITIZER_DEFINITIONS})
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(warpwise main.cpp)
warpwise_settings(warpwise -O1)
target_link_libraries(warpwise PRIVATE warpwise_cli)
add_dependencies(warpwise warpwise_fronts)

foreach(script CudaWheels.cmake switch/switch.cmake switch/wrap_tests.cmake.in)
  get_filename_component(name ${script} NAME)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${script} ${PROJECT_BINARY_DIR}/lib/warpwise/cmake/${name} COPYONLY)
endforeach()

# Has the command print one form of its manual into a file under share/.
function(warpwise_print_manual format file)
  set(path ${PROJECT_BINARY_DIR}/share/${file})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(TARGET warpwise POST_BUILD COMMAND warpwise manual ${format} > ${path} BYPRODUCTS ${path} VERBATIM)
endfunction()
warpwise_print_manual(man man/man1/warpwise.1)
warpwise_print_manual(bash bash-completion/completions/warpwise)
warpwise_print_manual(fish fish/vendor_completions.d/warpwise.fish)
