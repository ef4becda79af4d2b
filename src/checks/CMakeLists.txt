add_subdirectory(host)

warpwise_library(checks HOT
  HEADERS <fmt/core.h> check.hpp fault_log.hpp
  SOURCES
    accesses.cpp
    assertions.cpp
    async/async.cpp
    async/describe.cpp
    async/history.cpp
    async/sums.cpp
    async/timeline.cpp
    async/watcher.cpp
    barriers.cpp
    fault_log.cpp
    precision/policy.cpp
    precision/precision.cpp
    race/detector.cpp
    race/history.cpp
    race/knowledge.cpp
    race/ordering.cpp
    race/race.cpp
    race/tickets.cpp
    suite.cpp
    uninitialized.cpp
    unwritten/gaps.cpp
    unwritten/unwritten_output.cpp
  USES warpwise_engine warpwise_host_checks warpwise_report fmt::fmt)
