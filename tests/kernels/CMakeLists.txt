enable_language(CUDA)
find_library(MPFR_LIBRARY mpfr REQUIRED)

add_executable(kernels_test accumulator_test.cu arrays_test.cpp calls_test.cpp convolve_test.cpp exact_lines_test.cpp
                            exact_test.cpp large_test.cu templates_test.cu)
warpwise_cuda_settings(kernels_test -O0)
# The templates are compiled as nvcc compiles them by default. The library covers what they do on newer GPUs.
set_target_properties(kernels_test PROPERTIES CUDA_ARCHITECTURES 75-virtual RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(kernels_test PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
target_link_libraries(kernels_test PRIVATE warpwise::kernels GTest::gtest_main ${MPFR_LIBRARY})

add_executable(kernels_c_example ${PROJECT_SOURCE_DIR}/examples/c/dot.c)
warpwise_settings(kernels_c_example -O0)
set_target_properties(kernels_c_example PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(kernels_c_example PRIVATE -pedantic)
target_link_libraries(kernels_c_example PRIVATE warpwise::kernels)

# On a GPU, run kernels_test itself, which adds the Large cases.
if(TARGET warpwise)
  add_test(NAME kernels COMMAND warpwise run $<TARGET_FILE:kernels_test> --suppressions ${CMAKE_CURRENT_SOURCE_DIR}/meant.supp
                                 -- --gtest_filter=-Large.* --gtest_brief=1)
  add_test(NAME kernels_c_example COMMAND warpwise run $<TARGET_FILE:kernels_c_example>)
  set_tests_properties(kernels kernels_c_example PROPERTIES FAIL_REGULAR_EXPRESSION "(error|warning)\\[" TIMEOUT 600)
  set_tests_properties(kernels_c_example PROPERTIES PASS_REGULAR_EXPRESSION "= 20000\na . b = 19317916672\n")
endif()
