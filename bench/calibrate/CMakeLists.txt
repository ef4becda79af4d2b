enable_language(CUDA)

foreach(program calibrate held_out occupancy pairs probes)
  add_executable(${program}_bench ${program}.cu)
  warpwise_cuda_settings(${program}_bench -O2)
  target_link_libraries(${program}_bench PRIVATE CUDA::cudart)
endforeach()
