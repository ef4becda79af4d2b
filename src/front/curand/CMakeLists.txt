warpwise_front(warpwise_curand libwarpwise_curand.so VERSIONS ../common/library.map
  SOURCES generators.cpp
  USES warpwise_core fmt::fmt ${CMAKE_DL_LIBS})
