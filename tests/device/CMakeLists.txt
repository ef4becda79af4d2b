warpwise_test(device SOURCES device_test.cpp USES warpwise_device)
target_include_directories(device_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(device_test PRIVATE PROJECT_DIR="${PROJECT_SOURCE_DIR}")
warpwise_python_test(test_commands.py)
