warpwise_library(host_checks HOT
  HEADERS <fmt/core.h> ../../engine/execute/events.hpp
  SOURCES byte_set.cpp footprint.cpp missing_sync.cpp page_guard.cpp pending_uses.cpp pointers.cpp reach.cpp
          transfer.cpp traps.cpp
  USES warpwise_engine warpwise_host_site)
