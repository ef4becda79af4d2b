find_package(CLI11 REQUIRED)

warpwise_library(cli
  SOURCES
    command_line.cpp
    commands.cpp
    compile.cpp
    compile_advice.cpp
    compile_cache.cpp
    console.cpp
    driver_sketch.cpp
    emulation.cpp
    execute.cpp
    explain_command.cpp
    installation.cpp
    manual_command.cpp
    outputs.cpp
    process.cpp
    program.cpp
    run_command.cpp
    suppression_files.cpp
    values.cpp
  USES
    CLI11::CLI11
    warpwise_device
    warpwise_printers
    warpwise_ptx)
target_compile_definitions(warpwise_cli PRIVATE WARPWISE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(warpwise main.cpp)
warpwise_settings(warpwise -O1)
target_link_libraries(warpwise PRIVATE warpwise_cli)
