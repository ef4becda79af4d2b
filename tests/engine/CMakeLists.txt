warpwise_library(engine_harness SOURCES harness.cpp USES warpwise_engine)
target_include_directories(warpwise_engine_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(warpwise_engine_harness PRIVATE WARPWISE_PTX_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/ptx")

warpwise_test(engine SOURCES decode_test.cpp execute_test.cpp memory_test.cpp shadow_test.cpp shortcuts_test.cpp
              USES warpwise_engine_harness)
warpwise_test(generated SOURCES values_test.cpp waiting_test.cpp USES warpwise_engine_harness)
