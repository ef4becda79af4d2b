# The driver, and the GPUs that it knows.
warpwise_library(gpu SOURCES devices.cpp driver.cpp USES ${CMAKE_DL_LIBS})
target_include_directories(warpwise_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

# All that needs neither the driver nor CUPTI.
warpwise_library(tuning
  SOURCES
    comparison.cpp
    distinct_launches.cpp
    replay/link.cpp
    replay/regions.cpp
    replay/replayer.cpp
    replay/server.cpp
    replay/verifier.cpp
    search/candidates.cpp
    search/indexing.cpp
    search/search.cpp
    search/statistics.cpp
    tuner.cpp)

add_subdirectory(inject)
