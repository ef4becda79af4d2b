# An ordinary CUDA project that knows nothing of warpwise, with settings that the switch has to overrule.
cmake_minimum_required(VERSION 3.20)
project(ordinary LANGUAGES CXX CUDA)
enable_testing()

set(CMAKE_CUDA_ARCHITECTURES 80-real)
find_package(CUDAToolkit REQUIRED)
add_executable(mistakes ../mistakes.cu)
target_link_libraries(mistakes CUDA::cudart_static)

add_test(NAME clean COMMAND mistakes)
add_test(NAME without_cuda COMMAND sh -c "test $# = 2 && test \"$1\" = 'a;b'" sh "a;b" "")
add_subdirectory(sub)
