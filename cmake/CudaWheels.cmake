# NVIDIA's wheels hold a whole toolkit, but without the lib64 folder and the unversioned library names that nvcc and
# CMake look for. warpwise_link_toolkit(WHEELS FOLDER) makes FOLDER a toolkit of the usual shape, out of links into
# WHEELS, the nvidia/cu13 folder.
function(warpwise_link_toolkit wheels folder)
  file(MAKE_DIRECTORY ${folder}/bin ${folder}/lib)
  file(GLOB parts RELATIVE ${wheels} ${wheels}/bin/* ${wheels}/lib/* ${wheels}/include ${wheels}/nvvm)
  foreach(part ${parts})
    string(REGEX REPLACE "\\.so\\.[0-9.]+$" ".so" unversioned ${part})
    file(CREATE_LINK ${wheels}/${part} ${folder}/${part} SYMBOLIC)
    file(CREATE_LINK ${wheels}/${part} ${folder}/${unversioned} SYMBOLIC)
  endforeach()
  file(CREATE_LINK lib ${folder}/lib64 SYMBOLIC)
endfunction()

# Makes CMake's CUDA language and FindCUDAToolkit use the wheels.
function(warpwise_use_wheels wheels folder)
  warpwise_link_toolkit(${wheels} ${folder})
  set(CUDAToolkit_ROOT ${folder} CACHE PATH "The CUDA toolkit")
  set(CMAKE_CUDA_COMPILER ${folder}/bin/nvcc CACHE FILEPATH "The CUDA compiler")
endfunction()

# Where there is no other toolkit, uses the wheels that pip installed under the same prefix as warpwise.
function(warpwise_fall_back_on_wheels prefix)
  find_program(system_nvcc nvcc PATHS /usr/local/cuda/bin NO_CACHE)
  if(system_nvcc OR CMAKE_CUDA_COMPILER OR CUDAToolkit_ROOT OR DEFINED ENV{CUDACXX} OR DEFINED ENV{CUDAToolkit_ROOT})
    return()
  endif()
  file(GLOB wheels ${prefix}/lib/python3*/*-packages/nvidia/cu13 ${prefix}/nvidia/cu13)
  if(wheels)
    list(GET wheels 0 wheels)
    warpwise_use_wheels(${wheels} ${CMAKE_BINARY_DIR}/warpwise/cuda)
  endif()
endfunction()
