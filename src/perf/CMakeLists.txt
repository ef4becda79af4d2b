# What runs for every memory access.
warpwise_library(meter HOT SOURCES meter.cpp passes.cpp reuse.cpp spread.cpp strides.cpp USES warpwise_engine warpwise_report)

warpwise_library(perf
  SOURCES
    advice/accesses.cpp
    advice/advice.cpp
    advice/dead_kernel.cpp
    advice/divergence.cpp
    advice/doubles.cpp
    advice/registers.cpp
    advice/reuse.cpp
    advice/shape.cpp
    code/compiled_code.cpp
    code/estimated_code.cpp
    code/instruction_cost.cpp
    code/layout.cpp
    code/line_table.cpp
    code/recompiler.cpp
    code/sass.cpp
    code/schedule.cpp
    counters.cpp
    cubin.cpp
    model/caches.cpp
    model/pipeline.cpp
    model/time_model.cpp
    model/workload.cpp
    omissions.cpp
    profiler.cpp
    reason.cpp
    scale.cpp
    source_lines.cpp
    source_tokens.cpp
    throughput.cpp
  USES warpwise_device warpwise_engine warpwise_meter warpwise_collector ${WARPWISE_ELF})
