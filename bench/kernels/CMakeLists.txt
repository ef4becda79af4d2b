enable_language(CUDA)

add_executable(kernels_bench arrays.cu harness.cu main.cpp sums.cu)
warpwise_cuda_settings(kernels_bench -O2)
target_compile_options(kernels_bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
target_link_libraries(kernels_bench PRIVATE warpwise::kernels CUDA::cublas)

# Some installations of the toolkit leave NPP out.
find_path(NPP_INCLUDE_DIR nppi_filtering_functions.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(NPP_FILTER_LIBRARY nppif HINTS ${CUDAToolkit_LIBRARY_DIR})
if(NPP_INCLUDE_DIR AND NPP_FILTER_LIBRARY)
  target_sources(kernels_bench PRIVATE images.cpp)
  target_compile_definitions(kernels_bench PRIVATE WARPWISE_HAS_NPP)
  target_include_directories(kernels_bench SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
  target_link_libraries(kernels_bench PRIVATE ${NPP_FILTER_LIBRARY})
endif()
