set(per_access_sources race/detector.cpp race/history.cpp race/knowledge.cpp race/ordering.cpp race/tickets.cpp)
warpwise_library(checks
  SOURCES
    ${per_access_sources}
    accesses.cpp
    barriers.cpp
    fault_log.cpp
    precision.cpp
    race/race.cpp
    suite.cpp
    uninitialized.cpp
    unwritten/gaps.cpp
    unwritten/unwritten_output.cpp
  USES warpwise_engine warpwise_report fmt::fmt)
set_source_files_properties(${per_access_sources} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
