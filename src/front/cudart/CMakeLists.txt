# The calls that the driver API has too, under other names. Both libraries have a copy.
add_library(warpwise_runtime_calls OBJECT
  arrays.cpp clusters.cpp copies.cpp device.cpp errors.cpp graph_nodes.cpp graphs.cpp launches.cpp libraries.cpp
  memory.cpp pools.cpp properties.cpp streams.cpp textures.cpp conditions.cpp)
warpwise_settings(warpwise_runtime_calls -O1)
target_include_directories(warpwise_runtime_calls SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(warpwise_runtime_calls PRIVATE $<$<BOOL:${WARPWISE_SANITIZE}>:-fno-sanitize=enum>)
target_link_libraries(warpwise_runtime_calls PUBLIC warpwise_core warpwise_device fmt::fmt ${CMAKE_DL_LIBS})

warpwise_front(warpwise_cudart libcudart.so.13 VERSIONS libcudart.map
  SOURCES cuda12.cpp per_thread.cpp refused.cpp registration.cpp
  USES warpwise_runtime_calls)
# NVIDIA's own library may be in the process too, with its functions pointing at these.
target_link_options(warpwise_cudart PRIVATE LINKER:-Bsymbolic-functions)
# It declares CUDA's functions in its own way.
set_source_files_properties(refused.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(CONFIGURE OUTPUT empty.c CONTENT "")
warpwise_front(warpwise_cudart12 libcudart.so.12 VERSIONS cuda12.map
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/empty.c
  USES warpwise_cudart)
target_link_options(warpwise_cudart12 PRIVATE LINKER:--no-as-needed)
