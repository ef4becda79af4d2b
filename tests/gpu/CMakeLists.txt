add_library(simulated_gpu STATIC simulated_gpu.cpp)
warpwise_settings(simulated_gpu -O0)
target_link_libraries(simulated_gpu PUBLIC warpwise_tuning)

warpwise_test(gpu SOURCES replay_test.cpp runs_test.cpp search_test.cpp USES simulated_gpu warpwise_cli)

# With these two, the commands themselves run without a GPU.
add_library(fake_driver MODULE fake_driver.cpp)
add_executable(fake_program fake_program.cpp)
warpwise_settings(fake_driver -O0)
warpwise_settings(fake_program -O0)
target_include_directories(fake_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fake_program PRIVATE simulated_gpu warpwise_report)
set_target_properties(fake_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(fake_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(TARGET warpwise_inject)
  warpwise_python_test(test_commands.py)
endif()
