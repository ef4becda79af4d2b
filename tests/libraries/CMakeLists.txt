# These need NVIDIA's headers and libraries, which the wheels of a plain build do not bring.
if(TARGET CUDA::cublas AND TARGET CUDA::cufft AND TARGET CUDA::cusparse AND TARGET CUDA::cusolver)
  warpwise_python_test(test_libraries.py)
  warpwise_program_test(mistakes.cu ONE_ALARM)
else()
  message(WARNING "The toolkit lacks cuBLAS, cuFFT, cuSPARSE or cuSOLVER, so tests/libraries is left out")
endif()
