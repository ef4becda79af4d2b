# What runs for every memory access.
warpwise_library(meter HOT SOURCES meter.cpp passes.cpp reuse.cpp USES warpwise_report)

warpwise_library(perf
  SOURCES
    advice/accesses.cpp
    advice/advice.cpp
    advice/dead_kernel.cpp
    advice/divergence.cpp
    advice/shape.cpp
    counters.cpp
    cubin.cpp
    model/caches.cpp
    model/instruction_cost.cpp
    model/machine_code.cpp
    model/schedule.cpp
    model/time_model.cpp
    profiler.cpp
    reason.cpp
    source_lines.cpp
  USES warpwise_device warpwise_engine warpwise_meter warpwise_collector ${WARPWISE_ELF})
