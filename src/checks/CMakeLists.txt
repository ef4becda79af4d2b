add_subdirectory(host)

warpwise_library(checks HOT
  HEADERS <fmt/core.h> check.hpp fault_log.hpp
  SOURCES
    accesses.cpp
    aliasing/read_only_loads.cpp
    aliasing/shared_names.cpp
    assertions.cpp
    async/async.cpp
    async/describe.cpp
    async/history.cpp
    async/sums.cpp
    async/timeline.cpp
    async/watcher.cpp
    barriers.cpp
    excuses.cpp
    exemptions.cpp
    fault_log.cpp
    precision/float_atomics.cpp
    precision/narrow_floats.cpp
    precision/policy.cpp
    precision/precision.cpp
    race/advice.cpp
    race/detector.cpp
    race/history.cpp
    race/knowledge.cpp
    race/load_use.cpp
    race/ordering.cpp
    race/race.cpp
    race/sinks.cpp
    race/tickets.cpp
    suite.cpp
    uninitialized.cpp
    unwritten/gaps.cpp
    unwritten/unwritten_output.cpp
  USES warpwise_engine warpwise_host_checks warpwise_report fmt::fmt)
