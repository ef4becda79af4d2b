warpwise_library(perf HOT SOURCES cubin.cpp profiler.cpp USES warpwise_device warpwise_report)
