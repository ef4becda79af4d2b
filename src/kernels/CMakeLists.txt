# Machine code for the H100. Other GPUs compile the PTX when they first load it, and `warpwise run` reads it.
set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90" CACHE STRING "GPUs to compile the kernel library for")
enable_language(CUDA)

# Settings for a target with kernels. `warpwise run` needs the shared runtime, and line numbers for its findings.
function(warpwise_cuda_settings target optimisation)
  warpwise_settings(${target} ${optimisation})
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None CUDA_VISIBILITY_PRESET hidden
                                             UNITY_BUILD OFF)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo ${optimisation} -Xcompiler=-Wall,-Wextra>
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${WARPWISE_WERROR}>>:-Werror=all-warnings>)
endfunction()

include(GNUInstallDirs)
add_library(warpwise_kernels SHARED convolve.cu exact.cu exact_lines.cu instances.cu workspace.cpp)
add_library(warpwise::kernels ALIAS warpwise_kernels)
warpwise_cuda_settings(warpwise_kernels -O2)
set_target_properties(warpwise_kernels PROPERTIES OUTPUT_NAME warpwise EXPORT_NAME kernels VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(warpwise_kernels PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(warpwise_kernels PUBLIC CUDA::cudart)

install(TARGETS warpwise_kernels EXPORT warpwise-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/warpwise TYPE INCLUDE)
