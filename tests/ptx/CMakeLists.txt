warpwise_test(ptx SOURCES fatbin_test.cpp parser_test.cpp USES warpwise_ptx)
target_compile_definitions(ptx_test PRIVATE WARPWISE_PTX_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
