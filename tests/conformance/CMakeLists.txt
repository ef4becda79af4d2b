warpwise_library(conformance SOURCES form.cpp kernel.cpp operands.cpp recording.cpp USES fmt::fmt)

if(TARGET CUDA::cuda_driver)
  add_executable(conformance_record EXCLUDE_FROM_ALL record.cpp)
  warpwise_settings(conformance_record -O0)
  target_link_libraries(conformance_record PRIVATE warpwise_conformance CUDA::cuda_driver)
endif()
