# Finds the CUDA toolkit: NVIDIA's wheels where pip or scripts/install-missing has fetched them, else the system's.

include(${CMAKE_CURRENT_LIST_DIR}/CudaWheels.cmake)

if(SKBUILD)
  find_path(WARPWISE_CUDA_WHEELS bin/nvcc PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES nvidia/cu13 NO_DEFAULT_PATH)
else()
  find_path(WARPWISE_CUDA_WHEELS bin/nvcc PATHS ${PROJECT_SOURCE_DIR}/.tools/cuda/nvidia/cu13 NO_DEFAULT_PATH)
endif()
if(WARPWISE_CUDA_WHEELS)
  warpwise_use_wheels(${WARPWISE_CUDA_WHEELS} ${PROJECT_BINARY_DIR}/cuda)
endif()

find_package(CUDAToolkit 13 REQUIRED)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
endif()
