warpwise_library(gpu SOURCES devices.cpp driver.cpp USES ${CMAKE_DL_LIBS})
target_include_directories(warpwise_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
