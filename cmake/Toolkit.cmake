# Finds the CUDA toolkit: NVIDIA's wheels when pip is building ours, else the system's, else the wheels that
# scripts/install-missing fetched.

include(${CMAKE_CURRENT_LIST_DIR}/CudaWheels.cmake)

warpwise_has_system_toolkit(has_system_toolkit)
if(SKBUILD)
  find_path(WARPWISE_CUDA_WHEELS bin/nvcc PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES nvidia/cu13 NO_DEFAULT_PATH)
elseif(NOT has_system_toolkit)
  find_path(WARPWISE_CUDA_WHEELS bin/nvcc PATHS ${PROJECT_SOURCE_DIR}/.tools/cuda/nvidia/cu13 NO_DEFAULT_PATH)
endif()
if(WARPWISE_CUDA_WHEELS)
  warpwise_use_wheels(${WARPWISE_CUDA_WHEELS} ${PROJECT_BINARY_DIR}/cuda)
endif()

find_package(CUDAToolkit 12 REQUIRED)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
endif()
