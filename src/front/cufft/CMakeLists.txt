find_path(WARPWISE_KISSFFT kissfft/kissfft.hh REQUIRED)

warpwise_front(warpwise_cufft libwarpwise_cufft.so VERSIONS ../common/library.map
  SOURCES plans.cpp refused.c transform.cpp
  USES warpwise_core fmt::fmt)
target_include_directories(warpwise_cufft SYSTEM PRIVATE ${WARPWISE_KISSFFT})
warpwise_stand_ins(warpwise_cufft libcufft.so.11 libcufft.so.12)
