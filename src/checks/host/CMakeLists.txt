warpwise_library(host_checks HOT
  HEADERS <fmt/core.h> ../../engine/execute/events.hpp
  SOURCES byte_set.cpp conflicts.cpp dependent_launch.cpp footprint.cpp graph_sources.cpp missing_sync.cpp
          page_guard.cpp pending_uses.cpp pieces.cpp pointers.cpp reach.cpp transfer.cpp traps.cpp unset_memory.cpp
  USES warpwise_engine warpwise_host_site)
