warpwise_library(checks HOT
  SOURCES
    accesses.cpp
    barriers.cpp
    fault_log.cpp
    precision.cpp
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
  USES warpwise_engine warpwise_report fmt::fmt)
