warpwise_library(conformance SOURCES form.cpp kernel.cpp operands.cpp recording.cpp USES fmt::fmt)
warpwise_library(replay SOURCES instruction_table.cpp replay.cpp USES warpwise_conformance warpwise_engine)

warpwise_test(conformance SOURCES replay_test.cpp USES warpwise_replay)
target_compile_definitions(conformance_test PRIVATE WARPWISE_CONFORMANCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

warpwise_program_test(checked_matrices.cu)
warpwise_program_test(faulty_matrices.cu)

if(TARGET CUDA::cuda_driver)
  add_executable(conformance_record EXCLUDE_FROM_ALL record.cpp)
  warpwise_settings(conformance_record -O0)
  target_link_libraries(conformance_record PRIVATE warpwise_conformance CUDA::cuda_driver)
endif()
